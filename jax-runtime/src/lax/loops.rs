//! Branches and loops written with closures. In a `#[jit]` body, plain `if`, `for` and `while` do
//! the same.

use super::control::{Body, check_condition, conform, emit_cond, settle};
use super::{cast, lt, max, min};
use crate::array::{Bounds, Spec};
use crate::error::{OrRaise, Result, ensure, error, require};
use crate::ir::Op;
use crate::jit::apply;
use crate::passes::emit_unrolled;
use crate::trace::{Closed, Region};
use crate::tree::{self, OwnedTree, Tree, Walker, cloned_leaves};
use crate::{Array, ArrayType, DType, Operand};

/// Records `branch`, and returns its result and the suspended region.
#[track_caller]
fn record_branch<T: OwnedTree>(branch: impl FnOnce() -> T) -> (T, Region) {
    let mut region = Region::open_conditional();
    let result = branch();
    region.suspend();
    (result, region)
}

#[track_caller]
fn join_branches<T: OwnedTree>(index: &Array, branches: Vec<(T, Region)>) -> T {
    let (results, regions): (Vec<_>, Vec<_>) = branches.into_iter().unzip();
    let structure = Walker::over(&results[0]).structure();
    for result in &results[1..] {
        structure
            .check(&Walker::over(result))
            .map_err(|error| error.context("the branches differ"))
            .or_raise();
    }
    let outputs =
        emit_cond(index, regions.into_iter().zip(results.iter().map(cloned_leaves)).collect());
    tree::with_leaves(&results[0], outputs)
}

/// Runs one of two functions, chosen by a boolean scalar.
///
/// ```
/// use jax::prelude::*;
///
/// let x = Array::from(-4.0f32);
/// assert_eq!(lax::cond(x.gt(0.0), || x.sqrt(), || -&x).to_string(), "4.0");
/// ```
#[track_caller]
pub fn cond<T: OwnedTree>(
    predicate: impl Operand,
    on_true: impl FnOnce() -> T,
    on_false: impl FnOnce() -> T,
) -> T {
    let predicate = predicate.to_array();
    check_condition(&predicate).or_raise();
    let on_true = record_branch(on_true);
    join_branches(&predicate, vec![record_branch(on_false), on_true])
}

/// Runs `branch(index)` for an integer scalar, which is clamped to `0..count`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::switch(7, 3, |i| Array::from(10 * i)).to_string(), "20");
/// ```
#[track_caller]
pub fn switch<T: OwnedTree>(
    index: impl Operand,
    count: usize,
    mut branch: impl FnMut(usize) -> T,
) -> T {
    let mut index = index.to_array();
    require!(
        index.ndim() == 0 && index.dtype().is_integer(),
        "switch: the index must be an integer scalar, got {}",
        index.ty()
    );
    require!(count > 0, "switch: there must be a branch");
    if index.dtype().promote(DType::I32) != DType::I32 {
        index = max(min(index, i32::MAX), 0);
    }
    let mut branches = Vec::new();
    for position in 0..count {
        branches.push(record_branch(|| branch(position)));
    }
    join_branches(&cast(&index, DType::I32, false), branches)
}

/// Records `step` on the carry and on inputs of the types `rows`, until the carry's types settle.
#[track_caller]
fn record_loop<C: OwnedTree, Y>(
    initial: &C,
    rows: &[Spec],
    mut step: impl FnMut(C, Vec<Array>) -> (C, Y),
) -> (Body, Y) {
    let walker = Walker::over(initial);
    let mut specs: Vec<_> = walker.leaves.iter().map(|leaf| leaf.spec.clone()).collect();
    loop {
        let mut region = Region::open_conditional();
        let carry = tree::with_leaves(initial, region.inputs(&specs));
        let (next, y) = step(carry, region.inputs(rows));
        walker
            .structure()
            .check(&Walker::over(&next))
            .map_err(|error| error.context("a loop changes its carry"))
            .or_raise();
        let next = cloned_leaves(&next);
        if settle(&mut specs, &next).or_raise() {
            return (Body { region, specs, initial: cloned_leaves(initial), next }, y);
        }
    }
}

/// The length that `arrays` share on their first axis.
pub(crate) fn leading_length(arrays: &[Array]) -> Result<usize> {
    let first = arrays.first().ok_or_else(|| error!(Type, "there must be an array to go over"))?;
    for x in arrays {
        ensure!(x.ndim() > 0, "needs a first axis to go over, got {}", x.ty());
        ensure!(
            x.shape()[0] == first.shape()[0],
            "the first axes must have one length, got {} and {}",
            first.ty(),
            x.ty()
        );
    }
    Ok(first.shape()[0])
}

/// How [`scan_with`] loops.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScanOptions {
    /// The number of steps. It is needed only where there is no array to scan.
    pub length: Option<usize>,
    /// Goes from the last row to the first. Each output stays beside its input.
    pub reverse: bool,
    /// How many steps to write out in each turn of the compiled loop. It changes no result.
    pub unroll: usize,
}

/// Carries a state over the rows of `xs`. Returns the last state and the steps' outputs, stacked.
///
/// `step` is recorded once, or again while weak numbers in the state settle on their types.
///
/// ```
/// use jax::prelude::*;
///
/// let (total, sums) = lax::scan(Array::from(0), &array![1, 2, 3], |sum, x| (&sum + &x, sum));
/// assert_eq!((total.to_string(), sums.to_string()), ("6".into(), "[0 1 3]".into()));
/// ```
#[track_caller]
pub fn scan<C: OwnedTree, X: Tree + ?Sized, Y: OwnedTree>(
    initial: C,
    xs: &X,
    step: impl FnMut(C, X::Owned) -> (C, Y),
) -> (C, Y) {
    scan_with(ScanOptions::default(), initial, xs, step)
}

/// [`scan`] with options.
#[track_caller]
pub fn scan_with<C: OwnedTree, X: Tree + ?Sized, Y: OwnedTree>(
    options: ScanOptions,
    initial: C,
    xs: &X,
    mut step: impl FnMut(C, X::Owned) -> (C, Y),
) -> (C, Y) {
    let arrays = cloned_leaves(xs);
    let length = match options.length {
        Some(length) if arrays.is_empty() => length,
        _ => leading_length(&arrays).map_err(|error| error.context("scan")).or_raise(),
    };
    require!(
        options.length.is_none_or(|asked| asked == length),
        "scan: the arrays have {length} rows, not the length that was asked for"
    );
    let rows: Vec<_> = arrays.iter().map(|x| x.spec.with_shape(&x.shape()[1..])).collect();
    let to_unroll = (options.unroll > 1).then(Region::open);
    let (body, y) =
        record_loop(&initial, &rows, |carry, rows| step(carry, tree::with_leaves(xs, rows)));
    let mut results = body.emit_scan(&arrays, &cloned_leaves(&y), length, options.reverse);
    if let Some(region) = to_unroll {
        results = apply_unrolled(region.close(&results).or_raise(), options.unroll);
    }
    tree::with_leaves(&(&initial, &y), results)
}

/// Applies a region that holds one scan.
#[track_caller]
fn apply_unrolled(closed: Closed, factor: usize) -> Vec<Array> {
    let unrolled = closed.graph.rewrite(|b, equation, inputs| match &equation.op {
        Op::Scan(scan) => emit_unrolled(b, scan, inputs, factor).map(Into::into),
        op => Ok(b.emit_many(op.clone(), inputs)),
    });
    apply(&unrolled.or_raise(), &Vec::from_iter(&closed.captures), &closed.results)
}

/// Applies `f` to each row of `xs` in turn, and stacks the results.
#[track_caller]
pub fn map<X: Tree + ?Sized, Y: OwnedTree>(xs: &X, mut f: impl FnMut(X::Owned) -> Y) -> Y {
    scan((), xs, |(), x| ((), f(x))).1
}

/// Applies `step` to a state for as long as `condition` holds.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(lax::while_loop(Array::from(1), |n| n.lt(100), |n| n * 3).to_string(), "243");
/// ```
#[track_caller]
pub fn while_loop<C: OwnedTree>(
    initial: C,
    condition: impl FnOnce(&C) -> Array,
    mut step: impl FnMut(C) -> C,
) -> C {
    let (body, ()) = record_loop(&initial, &[], |carry, _| (step(carry), ()));
    tree::with_leaves(
        &initial,
        body.emit_while(|carry| condition(&tree::with_leaves(&initial, carry))),
    )
}

/// Applies `step` to a state for each `i` from `lower` up to `upper`. It is a scan if both are
/// Rust numbers, and otherwise a while loop.
#[track_caller]
pub fn fori_loop<C: OwnedTree>(
    lower: impl Operand,
    upper: impl Operand,
    initial: C,
    mut step: impl FnMut(&Array, C) -> C,
) -> C {
    let bounds = [lower.unsettled(), upper.unsettled()];
    let integers = bounds.iter().all(|bound| bound.ndim() == 0 && bound.dtype().is_integer());
    require!(
        integers,
        "fori_loop: the bounds must be integer scalars, got {} and {}",
        bounds[0].ty(),
        bounds[1].ty()
    );
    let common = super::promoted(&bounds);
    let counter = Spec::new(ArrayType::scalar(common.dtype), common.is_weak());
    let (first, limit) = (conform(&bounds[0], &counter), conform(&bounds[1], &counter));
    let ends = first.bounds().zip(limit.bounds());
    let steps = ends.map(|(first, limit)| Bounds::between(first.low, limit.high - 1));
    let mut counted =
        |(i, state): (Array, C)| (super::add(&i, 1), step(&i.with_bounds(steps), state));
    if let [Some(lower), Some(upper)] = bounds.each_ref().map(Array::host_integer) {
        let options =
            ScanOptions { length: Some((upper - lower).max(0) as usize), ..ScanOptions::default() };
        return scan_with(options, (first, initial), &(), |carry, ()| (counted(carry), ())).0.1;
    }
    while_loop((first, initial), |(i, _)| lt(i, limit), counted).1
}
