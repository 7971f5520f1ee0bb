//! Times a program in the way that `time_jax.py` does.

use std::time::{Duration, Instant};

use jax::prelude::*;

const LEAST_SAMPLES: usize = 5;
const SAMPLING_TIME: Duration = Duration::from_secs(1);

/// The form in which a workload runs.
#[derive(Clone, Copy)]
pub struct Variant {
    /// The factor on its steps or rows, if its work is linear in them.
    pub scale: usize,
    /// If false, it runs the function in place of that function's gradient.
    pub gradient: bool,
}

impl Variant {
    /// As in Python.
    pub const STANDARD: Self = Self { scale: 1, gradient: true };
}

pub struct Measurement {
    /// Tracing, compiling and one run.
    pub first_call: Duration,
    /// The median of a call that waits for its results, with the inputs on the device.
    pub warm_call: Duration,
    /// The leaves of the first call's result.
    pub results: Vec<Array>,
}

pub fn measure<X: Tree, Y: Tree>(inputs: X, program: impl Fn(&X) -> Y) -> jax::Result<Measurement> {
    jax::block_until_ready(&inputs)?;
    let start = Instant::now();
    let first = program(&inputs);
    jax::block_until_ready(&first)?;
    let first_call = start.elapsed();

    let (mut samples, mut latest) = (Vec::new(), None);
    let deadline = Instant::now() + SAMPLING_TIME;
    while samples.len() < LEAST_SAMPLES || Instant::now() < deadline {
        let start = Instant::now();
        // As in Python, the previous result is freed on the clock, once the next one exists.
        jax::block_until_ready(&*latest.insert(program(&inputs)))?;
        samples.push(start.elapsed());
    }
    samples.sort_unstable();
    let warm_call = (samples[(samples.len() - 1) / 2] + samples[samples.len() / 2]) / 2;
    let results = tree::leaves(&first).into_iter().cloned().collect();
    Ok(Measurement { first_call, warm_call, results })
}
