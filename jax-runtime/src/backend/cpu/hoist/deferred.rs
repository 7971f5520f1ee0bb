//! Moves a running total of matrix products, such as a weight's gradient, to after its scan.
//!
//! The scan stacks the factors instead. One long product reads the total once rather than in each
//! step, and threads can share it.

use rustc_hash::FxHashMap;

use crate::backend::cpu::lower::{FEW_ELEMENTS, accumulations, count_consumers};
use crate::error::Result;
use crate::ir::mask::{count, kept, negated, present, spread};
use crate::ir::{Builder, Dot, Op, Scan, Value, Values};
use crate::passes::prune;
use crate::shape::Dims;

/// A product with longer sums already does enough work for each element of the total.
const LONGEST_SUM: usize = 64;

/// Emits a scan without its running totals, by means of `emit`, and then the totals.
pub(super) fn emit_with_totals_deferred(
    b: &mut Builder,
    scan: Scan,
    operands: &[Value],
    emit: impl FnOnce(&mut Builder, Scan, &[Value]) -> Result<Values>,
) -> Result<Values> {
    let body = &*scan.body;
    let (_, carry, rows) = scan.split(body.inputs());
    let consumers = count_consumers(body);
    let sums = accumulations(body, &consumers);
    let row_numbers: FxHashMap<_, usize> = rows.iter().copied().zip(0..).collect();
    let bytes = |value: &Value| body.ty(*value).bytes();
    // The new stacks may take as much memory as those that the scan reads.
    let mut room: usize = rows.iter().map(bytes).fold(0, usize::saturating_add);
    let deferred = carry.iter().zip(body.outputs()).map(|(&total, sum)| {
        let found = sums.get(sum).filter(|found| found.total == total)?;
        let factors = &found.product.inputs;
        let (depth, size) = (found.depth(body), body.ty(*sum).size());
        if consumers[sum.index()] > 1 || depth > LONGEST_SUM || size <= FEW_ELEMENTS {
            return None;
        }
        let unstacked = factors.iter().filter(|factor| !row_numbers.contains_key(factor));
        room = room.checked_sub(unstacked.map(bytes).fold(0, usize::saturating_add))?;
        Some((found.dot, factors))
    });
    let deferred: Vec<_> = deferred.collect();
    let stays = negated(&present(&deferred));
    if !stays.contains(&false) {
        return emit(b, scan.clone(), operands);
    }

    let factors = deferred.iter().flatten().flat_map(|(_, factors)| factors.iter().copied());
    let stacked: Vec<_> = factors.filter(|factor| !row_numbers.contains_key(factor)).collect();
    let (new_carry, ys) = body.outputs().split_at(scan.carries);
    let outputs = [&kept(new_carry, &stays), ys, &stacked].concat();
    let (constants, initial, xs) = scan.split(operands);
    let inputs = [&vec![true; constants.len()], &stays, &vec![true; xs.len()][..]].concat();
    let all = vec![true; outputs.len()];
    let body = prune(&body.with_outputs(outputs), &inputs, &all);
    let shorter = Scan { body, carries: count(&stays), ..scan };
    let mut results = emit(b, shorter, &kept(operands, &inputs))?.into_iter();

    let mut finals = spread(results.by_ref(), &stays);
    let ys: Values = results.by_ref().take(ys.len()).collect();
    for ((last, deferred), &initial) in finals.iter_mut().zip(deferred).zip(initial) {
        let Some((dot, factors)) = deferred else { continue };
        let stack =
            |factor| row_numbers.get(factor).map_or_else(|| results.next(), |&row| Some(xs[row]));
        let stacks: Option<Values> = factors.iter().map(stack).collect();
        let mut dot = behind_steps(dot, [true; 2]);
        dot.contracting.iter_mut().for_each(|axes| axes.insert(0, 0));
        let product = b.emit(Op::Dot(Box::new(dot)), &stacks.expect("each factor is stacked"));
        *last = Some(b.add(initial, product));
    }
    Ok(finals.into_iter().flatten().chain(ys).collect())
}

/// The same axes, when the operands that are `stacked` have a first axis of steps.
pub(super) fn behind_steps(dot: &Dot, stacked: [bool; 2]) -> Dot {
    let shifted = |axes: &[Dims; 2]| {
        [0, 1].map(|side| axes[side].iter().map(|axis| axis + usize::from(stacked[side])).collect())
    };
    Dot { contracting: shifted(&dot.contracting), batch: shifted(&dot.batch) }
}
