//! The workloads of `benches/jax/workloads.py`, as a user would write them in Rust.
//!
//! ```text
//! cargo bench --bench workloads -- [--json FOLDER] [--loaded FOLDER] [NAME...]
//! cargo bench --bench workloads -- --costs [NAME...]
//! ```
//!
//! With `--json` it prints and saves what `benches/jax/time_jax.py` does, for `compare.py`.
//! With `--loaded` it runs the StableHLO that `compare_loaded.py` has JAX write.
//! With `--costs` it prints what ten times the work costs, and what each gradient does.

mod costs;
mod inputs;
mod kernels;
mod learning;
mod loaded;
mod measure;
mod simulations;

use std::path::PathBuf;
use std::process::ExitCode;

use jax::prelude::*;

use measure::{Measurement, Variant, measure};

/// A name, and a function that makes the inputs and measures the program.
type Workload = (&'static str, fn(Variant) -> jax::Result<Measurement>);

macro_rules! workloads {
    ($($theme:ident: $($name:ident),*;)*) => {
        &[$($((stringify!($name), $theme::$name),)*)*]
    };
}

const WORKLOADS: &[Workload] = workloads! {
    kernels: tiny_call, gelu, black_scholes, softmax, layer_norm_grad, matmul, small_matmuls;
    kernels: sort, cumsum, segment_sum, random_normal;
    learning: mlp_train, per_example_grads, cnn_train, transformer_block, lstm_grad, kmeans_step;
    simulations: ode_grad, kalman_filter, hmc, nbody, heat_stencil, mandelbrot;
};

#[jit]
fn increment(x: &Array) -> Array {
    x + 1.0
}

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let (mut folder, mut chosen, mut wants_costs) = (None, Vec::new(), false);
    let mut modules = None;
    // Cargo adds `--bench`.
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    while let Some(argument) = arguments.next() {
        if argument == "--json" {
            folder = Some(PathBuf::from(arguments.next().ok_or("--json needs a folder")?));
        } else if argument == "--costs" {
            wants_costs = true;
        } else if argument == "--loaded" {
            modules = Some(PathBuf::from(arguments.next().ok_or("--loaded needs a folder")?));
        } else if let Some(&workload) = WORKLOADS.iter().find(|(name, _)| *name == argument) {
            chosen.push(workload);
        } else {
            let names: Vec<_> = WORKLOADS.iter().map(|&(name, _)| name).collect();
            return Err(format!("`{argument}` is not one of {}", names.join(", ")).into());
        }
    }
    let chosen = if chosen.is_empty() { WORKLOADS } else { &chosen };
    if wants_costs {
        return Ok(costs::report(chosen)?);
    }

    match &folder {
        Some(folder) => std::fs::create_dir_all(folder)?,
        None => println!("{:<20}{:>14}{:>16}", "workload", "warm call µs", "first call ms"),
    }
    // Starting the back end is not charged to the first workload.
    increment(&jnp::ones(())).block_until_ready()?;
    for (name, workload) in chosen {
        let Measurement { first_call, warm_call, results } = match &modules {
            Some(modules) => loaded::workload(modules, name)?,
            None => workload(Variant::STANDARD)?,
        };
        let (first_ms, warm_us) = (first_call.as_secs_f64() * 1e3, warm_call.as_secs_f64() * 1e6);
        let Some(folder) = &folder else {
            println!("{name:<20}{warm_us:>14.2}{first_ms:>16.2}");
            continue;
        };
        for (index, result) in results.iter().enumerate() {
            jax::io::save_npy(folder.join(format!("{name}.{index}.npy")), result)?;
        }
        println!(r#"{{"name": "{name}", "first_call_ms": {first_ms}, "call_us": {warm_us}}}"#);
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = run() else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
