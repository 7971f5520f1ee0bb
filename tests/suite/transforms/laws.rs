//! What must hold for any function of arrays. Expected values come from finite differences, from a
//! loop over the lanes, and from the other back end.

use jax::prelude::*;
use jax::{Modes, check_grads, vmap_over, with_default_device};
use jax_workspace::{assert_arrays_close, engine, xla_under_test};

pub type Function<'a> = dyn Fn(&[Array]) -> Vec<Array> + 'a;

fn tolerance(dtype: DType) -> f64 {
    match dtype.real() {
        DType::F64 => 1e-9,
        DType::F16 => 1e-2,
        DType::BF16 => 5e-2,
        _ => 2e-5,
    }
}

#[track_caller]
pub fn assert_all_close(actual: &[Array], expected: &[Array]) {
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(expected) {
        assert_arrays_close(actual, expected, tolerance(expected.dtype()));
    }
}

#[track_caller]
pub fn back_ends_agree(f: &Function<'_>, inputs: &[Array]) {
    let on = |device| with_default_device(&device, || jit(f)(inputs));
    assert_all_close(&on(engine()), &on(xla_under_test()));
}

/// `f` after it has been written as StableHLO and read back, unless `export` refuses it.
pub fn reloaded(f: &Function<'_>, inputs: &[Array]) -> jax::Result<jax::Module> {
    let text = jax::export(f, inputs)?.to_stablehlo()?;
    Ok(jax::Module::from_stablehlo(&text).unwrap())
}

/// Writing `f` as StableHLO and reading it back keeps its values.
#[track_caller]
pub fn survives_export(f: &Function<'_>, inputs: &[Array]) -> jax::Result<()> {
    assert_all_close(&reloaded(f, inputs)?.call(inputs).unwrap(), &jit(f)(inputs));
    Ok(())
}

pub fn compiled_equals_eager(f: &Function<'_>, inputs: &[Array]) {
    assert_all_close(&jit(f)(inputs), &f(inputs));
}

/// Calls `f` with `some` in place of the inputs at `positions`.
pub fn replacing(
    f: &Function<'_>,
    inputs: &[Array],
    positions: &[usize],
    some: &[Array],
) -> Vec<Array> {
    let mut all = inputs.to_vec();
    positions.iter().zip(some).for_each(|(&position, x)| all[position] = x.clone());
    f(&all)
}

/// The positions of the inputs that have derivatives.
pub fn inexact(inputs: &[Array]) -> Vec<usize> {
    (0..inputs.len()).filter(|&position| inputs[position].dtype().is_inexact()).collect()
}

pub fn picked(inputs: &[Array], positions: &[usize]) -> Vec<Array> {
    positions.iter().map(|&position| inputs[position].clone()).collect()
}

/// All the positions together, and then each alone.
fn subsets(positions: Vec<usize>) -> Vec<Vec<usize>> {
    let alone = positions.iter().filter(|_| positions.len() > 1).map(|&position| vec![position]);
    [positions.clone()].into_iter().chain(alone).filter(|subset| !subset.is_empty()).collect()
}

/// To second order in all the inputs together, and to first order in each alone.
pub fn derivatives_match_finite_differences(f: &Function<'_>, inputs: &[Array]) {
    for (index, positions) in subsets(inexact(inputs)).iter().enumerate() {
        let partial = |some: &[Array]| replacing(f, inputs, positions, some);
        let order = if index == 0 { 2 } else { 1 };
        check_grads(jit(partial), &picked(inputs, positions)[..], order, Modes::Both).unwrap();
    }
}

/// The results, their tangents along the inputs, and the inputs' cotangents for the results.
pub fn with_derivatives(f: &Function<'_>, inputs: &[Array]) -> Vec<Array> {
    let positions = inexact(inputs);
    let (partial, x) =
        (|some: &[Array]| replacing(f, inputs, &positions, some), picked(inputs, &positions));
    let ((results, pull_back), (_, tangents)) = (vjp(partial)(&x), jvp(partial)(&x, &x));
    [pull_back(&results), results, tangents].concat()
}

/// Batches all the inputs together and each alone, on each axis. `lanes[i]` are lane `i`'s inputs.
pub fn vmap_equals_a_loop(f: &Function<'_>, lanes: &[Vec<Array>]) {
    for positions in subsets((0..lanes[0].len()).collect()) {
        let partial = |some: &[Array]| replacing(f, &lanes[0], &positions, some);
        let each: Vec<_> =
            lanes.iter().map(|lane| jit(partial)(&picked(lane, &positions)[..])).collect();
        let stacked = |all: &[Vec<Array>], position: usize, axis: usize| {
            jnp::stack(all.iter().map(|lane| &lane[position]), axis)
        };
        let expected: Vec<_> = (0..each[0].len()).map(|result| stacked(&each, result, 0)).collect();
        let rank = positions.iter().map(|&position| lanes[0][position].ndim()).max().unwrap();
        for axis in 0..=rank {
            let axes: Vec<_> =
                positions.iter().map(|&position| axis.min(lanes[0][position].ndim())).collect();
            let batches: Vec<_> = positions
                .iter()
                .zip(&axes)
                .map(|(&position, &axis)| stacked(lanes, position, axis))
                .collect();
            assert_all_close(&vmap_over(axes, 0, partial)(&batches), &expected);
        }
    }
}

/// Runs `check`, and says what it was about if it fails.
pub fn about(subject: impl std::fmt::Debug, check: impl FnOnce()) {
    if let Err(failure) = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check)) {
        eprintln!("while checking {subject:?}");
        std::panic::resume_unwind(failure);
    }
}
