//! What an XLA device costs around a program: a first call with and without the disk cache, a tiny
//! call, memory under calls from many threads, and exits with work in flight.
//!
//! `cargo bench --bench devices` runs on `xla-cpu`, or on the XLA platform in `JAX_PLATFORMS`.

use std::process::Command;
use std::time::Instant;
use std::{env, fs, thread};

use jax::prelude::*;
use jax_workspace::{printed_by, xla_under_test};

const THREADS: usize = 8;
const CALLS: usize = 200_000;
const EXITS: usize = 200;

#[jit]
fn increment(x: &Array) -> Array {
    x + 1.0
}

#[jit]
fn gradients(weights: &Vec<Array>, x: &Array) -> Vec<Array> {
    grad(|weights: &Vec<Array>| {
        let mut hidden = x.clone();
        for w in weights {
            hidden = nn::gelu(hidden.matmul(w));
        }
        nn::log_softmax(hidden, -1).mean(..)
    })(weights)
}

fn square(length: usize) -> Array {
    Array::from_slice(&vec![0.01f32; length * length], &[length, length]).expect("it fits")
}

fn first_call() -> jax::Result<()> {
    let (weights, x) = (vec![square(64); 3], square(64));
    let start = Instant::now();
    gradients(&weights, &x)[0].block_until_ready()?;
    print!("{:.1}", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}

fn leave_work_in_flight() -> jax::Result<()> {
    let (weights, x) = (vec![square(256); 1], square(256));
    (0..10).for_each(|_| drop(gradients(&weights, &x)));
    Ok(())
}

fn tiny_call() -> jax::Result<()> {
    let x = array![1.0, 2.0, 3.0];
    increment(&x).block_until_ready()?;
    let start = Instant::now();
    for _ in 0..CALLS {
        increment(&x).block_until_ready()?;
    }
    println!("a tiny call: {:.2} µs", start.elapsed().as_secs_f64() * 1e6 / CALLS as f64);
    Ok(())
}

fn calls_from_threads() {
    let count_from = |start: usize| {
        // Long enough for the plugin to hand it to a thread of its own.
        let x = Array::from(vec![start as f32; 2048]);
        let x = jax::device_put(&x, &xla_under_test()).expect("it fits");
        let end = (0..CALLS / THREADS).fold(x, |x, _| increment(&x));
        assert_eq!(end.to_vec::<f32>().unwrap(), [(start + CALLS / THREADS) as f32; 2048]);
    };
    for round in 1..=3 {
        thread::scope(|scope| {
            for start in 0..THREADS {
                scope.spawn(move || count_from(start));
            }
        });
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap_or("?");
        println!("{} calls from {THREADS} threads: {} resident", round * CALLS, resident.trim());
    }
}

fn measure() -> jax::Result<()> {
    let cache = tempfile::tempdir().expect("there is a temporary folder");
    let child = |role| {
        let mut command = Command::new(env::current_exe().expect("there is an executable"));
        printed_by(command.arg(role).env("JAX_COMPILATION_CACHE_DIR", cache.path())).0
    };
    println!("a first call: {} ms, then {} ms in a second process", child("first"), child("first"));
    tiny_call()?;
    calls_from_threads();
    (0..EXITS).for_each(|_| drop(child("exit")));
    println!("{EXITS} exits with work in flight: none failed");
    Ok(())
}

fn main() -> jax::Result<()> {
    jax::with_default_device(&xla_under_test(), || match env::args().nth(1).as_deref() {
        Some("first") => first_call(),
        Some("exit") => leave_work_in_flight(),
        _ => measure(),
    })
}
