//! Runs StableHLO's test programs, each of which compares a result with a recorded one.
//!
//! ```text
//! conformance FOLDER
//! ```
//!
//! It uses the default device, so `JAX_PLATFORMS` chooses the back end. It fails if any program
//! gives a wrong value, or if fewer than 99% pass.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use jax::{ErrorKind, Module};

fn run(path: &Path) -> jax::Result<()> {
    let unreadable = |reason: String| jax::Error::new(ErrorKind::Io, reason);
    let text = fs::read_to_string(path).map_err(|cause| unreadable(cause.to_string()))?;
    if !text.contains("@check.expect") {
        return Err(unreadable("the program checks nothing".into()));
    }
    Module::from_stablehlo(&text)?.call(&[]).map(drop)
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = env::args_os().nth(1).ok_or("usage: conformance FOLDER")?;
    let paths = fs::read_dir(folder)?.map(|entry| entry.map(|entry| entry.path()));
    let mut paths = paths.collect::<Result<Vec<PathBuf>, _>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir"));
    paths.sort();

    if env::var("JAX_PLATFORMS").is_ok_and(|platforms| platforms.contains("xla-cpu")) {
        jax_workspace::xla();
    }
    let device = jax::default_device()?;
    let (mut wrong, mut refused) = (0, 0);
    for path in &paths {
        let Err(error) = run(path) else { continue };
        let is_wrong = error.kind() == ErrorKind::Assertion;
        *if is_wrong { &mut wrong } else { &mut refused } += 1;
        let verdict = if is_wrong { "wrong" } else { "refused" };
        println!("{verdict}: {}: {}", path.display(), error.message());
    }
    let (total, passed) = (paths.len(), paths.len() - wrong - refused);
    println!("{passed} of {total} pass on {device}: {wrong} wrong, {refused} refused");
    let is_enough = wrong == 0 && total > 0 && 100 * passed >= 99 * total;
    Ok(if is_enough { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
