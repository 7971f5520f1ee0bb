//! Programs that must not compile, each beside the message that it gets.
//!
//! Programs that must compile are in `tests/suite/language`. With none here, the library is only
//! checked for these, and not built again.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn refusals() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}
