//! Tests of what a whole process does: its environment, its output and its exit.

use std::process::{self, Command, Output};
use std::{env, thread};

const MARK: &str = "JAX_TEST_IS_CHILD";

/// A command that runs the calling test again. In that process this calls `body` and exits.
pub fn in_child(body: impl FnOnce()) -> Command {
    if env::var_os(MARK).is_some() {
        body();
        process::exit(0);
    }
    let mut command = Command::new(env::current_exe().expect("a test has an executable"));
    let test = thread::current();
    command.args(["--exact", test.name().expect("a test's thread has its name"), "--nocapture"]);
    command.env(MARK, "1");
    command
}

/// Runs a command that must succeed, and returns its standard output and standard error.
#[track_caller]
pub fn printed_by(command: &mut Command) -> (String, String) {
    let Output { status, stdout, stderr } = command.output().expect("the command starts");
    let [stdout, stderr] =
        [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(status.success(), "{status}\n{stdout}\n{stderr}");
    (stdout, stderr)
}
