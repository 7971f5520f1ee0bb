//! Programs that must not compile, each beside the message that it gets.
//!
//! After changing a message, run with `TRYBUILD=overwrite` and read the difference.

#[test]
fn refusals() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}
