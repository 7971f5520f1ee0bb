//! Runs StableHLO's test programs, each of which compares a result with a recorded one.
//!
//! ```text
//! conformance FOLDER
//! ```
//!
//! It uses the default device, so `JAX_PLATFORMS` chooses the back end. It fails if fewer than 99%
//! pass at their own tolerance, or if any of the others is off by more than rounding.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use jax::prelude::*;
use jax::{Complex, ErrorKind, Module};

/// The error, in epsilons of the largest element, that another order of rounding can explain.
const ROUNDING: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Passed,
    Inexact,
    Wrong,
    Refused,
}

fn run(text: &str) -> jax::Result<Vec<Array>> {
    Module::from_stablehlo(text)?.call(&[])
}

fn judge(path: &Path) -> Result<(Verdict, String), Box<dyn Error>> {
    let text = fs::read_to_string(path)?;
    let is_check = |line: &&str| line.contains("@check.expect");
    text.lines().find(is_check).ok_or("the program checks nothing")?;
    match run(&text) {
        Ok(_) => return Ok((Verdict::Passed, String::new())),
        Err(error) if error.kind() != ErrorKind::Assertion => return Err(error.into()),
        Err(_) => {}
    }
    // A program returns what it checks, and its function `expected` gives the recorded values.
    let unchecked: Vec<_> = text.lines().filter(|line| !is_check(line)).collect();
    let recorded = text.replace("@main", "@checked").replace("@expected", "@main");
    let error = match (run(&unchecked.join("\n")), run(&recorded)) {
        (Ok(got), Ok(wanted)) => relative_error(&got, &wanted)?,
        _ => f64::INFINITY,
    };
    let verdict = if error <= ROUNDING { Verdict::Inexact } else { Verdict::Wrong };
    Ok((verdict, format!("off by {error:.1} epsilons of the largest element")))
}

/// Infinite unless all of the arrays are floating-point or complex, and finite.
fn relative_error(got: &[Array], wanted: &[Array]) -> jax::Result<f64> {
    let mut worst = if got.len() == wanted.len() { 0.0 } else { f64::INFINITY };
    for (got, wanted) in got.iter().zip(wanted) {
        if got.ty() != wanted.ty() || !got.dtype().is_inexact() {
            return Ok(f64::INFINITY);
        }
        let epsilon = jnp::finfo(got.dtype().real()).eps;
        let [got, wanted] = [got, wanted].map(|x| x.astype(DType::C128).to_vec::<Complex<f64>>());
        let (got, wanted) = (got?, wanted?);
        let scale = wanted.iter().map(|z| z.norm()).fold(f64::MIN_POSITIVE, f64::max);
        for (got, wanted) in got.iter().zip(&wanted) {
            let error = (got - wanted).norm() / scale / epsilon;
            let is_known = scale.is_finite() && error.is_finite();
            worst = if is_known { error.max(worst) } else { f64::INFINITY };
        }
    }
    Ok(worst)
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
    let (device, mut counts) = (jax::default_device()?, [0; 4]);
    for path in &paths {
        let (verdict, reason) = judge(path).unwrap_or_else(|e| (Verdict::Refused, e.to_string()));
        counts[verdict as usize] += 1;
        if verdict != Verdict::Passed {
            println!("{verdict:?}: {}: {reason}", path.display());
        }
    }
    let ([passed, inexact, wrong, refused], total) = (counts, paths.len());
    println!(
        "{passed} of {total} pass on {device}: {inexact} inexact, {wrong} wrong, {refused} refused"
    );
    let is_enough = wrong == 0 && total > 0 && 100 * passed >= 99 * total;
    Ok(if is_enough { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
