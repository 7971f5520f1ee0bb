//! Support for the examples, tests and benchmarks of this repository.
