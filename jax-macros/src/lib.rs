//! The attributes and derives of `jax-runtime`. Use them through that crate.
