//! Runs each row again on operands that are empty, too large for memory, or at the limit of axes.
//!
//! A refusal is as good as a result here, and any other panic is a fault. The short form tries one
//! extreme on each row, in turn. The long form tries all, with gradients, and compares with XLA.

use jax::prelude::*;
use jax_workspace::{assert_arrays_close, engine, xla};

use super::harness::{Function, with_gradients};
use crate::soundness::{is_long, outcome};

#[derive(Clone, Copy, Debug)]
enum Extreme {
    /// Every axis of this length has none instead, so that operands still fit each other.
    Empty(usize),
    /// The same, and the other axes are `Huge`, so a loop over them would never end.
    Hollow(usize),
    AllEmpty,
    NoLanes,
    /// Every axis of this length is far longer. The function is compiled, and run only if its
    /// results are empty.
    Huge(usize),
    /// Axes of length 1 come first, up to the limit of 64.
    MostAxes,
}

/// The faults of `function` at the extremes of `inputs`. `turn` chooses one for the short form.
pub fn faults(name: &str, function: Function, inputs: &[Array], turn: usize) -> Vec<String> {
    let mut lengths: Vec<_> = inputs.iter().flat_map(|x| x.shape().to_vec()).collect();
    lengths.sort_unstable();
    lengths.dedup();
    let mut extremes = vec![Extreme::AllEmpty, Extreme::NoLanes, Extreme::MostAxes];
    extremes.extend(
        lengths.iter().flat_map(|&n| [Extreme::Empty(n), Extreme::Hollow(n), Extreme::Huge(n)]),
    );
    if !is_long() {
        extremes = vec![extremes[turn % extremes.len()]];
    }
    let fault = |extreme| {
        let fault = outcome(|| attempt(function, inputs, extreme)).err()?;
        Some(format!("{name} ({extreme:?}): {fault}"))
    };
    extremes.into_iter().filter_map(fault).collect()
}

fn attempt(function: Function, inputs: &[Array], extreme: Extreme) -> jax::Result<()> {
    let shape = |x: &Array| -> Vec<usize> {
        let with =
            |old, new| Vec::from_iter(x.shape().iter().map(|&n| if n == old { new } else { n }));
        match extreme {
            Extreme::Empty(length) => with(length, 0),
            Extreme::Hollow(length) => {
                with(length, 0).into_iter().map(|n: usize| n << 40).collect()
            }
            Extreme::AllEmpty => vec![0; x.ndim()],
            Extreme::NoLanes => [&[0], x.shape()].concat(),
            Extreme::Huge(length) => with(length, 1 << 40),
            Extreme::MostAxes if x.ndim() == 0 => vec![],
            Extreme::MostAxes => [&vec![1; 64 - x.ndim()], x.shape()].concat(),
        }
    };
    if let Extreme::Huge(_) | Extreme::Hollow(_) = extreme {
        let like: Vec<_> = inputs.iter().map(|x| jax::placeholder(x.dtype(), shape(x))).collect();
        let mut is_empty = false;
        jax::compile_at(&like, |inputs| {
            let results = function(&inputs);
            is_empty = results.iter().all(|result| result.size() == 0);
            results
        })?;
        if !is_empty {
            return Ok(());
        }
    }
    let resized = |x: &Array| match shape(x) {
        shape if matches!(extreme, Extreme::MostAxes) || shape == x.shape() => x.reshape(shape),
        shape => jnp::zeros_with(shape, x.dtype()),
    };
    let inputs: Vec<_> = inputs.iter().map(resized).collect();
    let run = |inputs: &Vec<Array>| match extreme {
        Extreme::NoLanes => vmap_at(inputs, |inputs| function(&inputs)),
        _ => function(inputs),
    };
    let eager = run(&inputs);
    if is_long() && !matches!(extreme, Extreme::Huge(_) | Extreme::Hollow(_)) {
        for (compiled, eager) in jit(run)(&jax::device_put(&inputs, &xla())?).iter().zip(&eager) {
            assert_arrays_close(&jax::device_put(compiled, &engine())?, eager, 2e-2);
        }
    }
    if is_long() && !matches!(extreme, Extreme::NoLanes) {
        jit(|inputs: &Vec<Array>| with_gradients(function, inputs))(&inputs);
    }
    Ok(())
}
