//! The transposes of branches, scans and calls.

use std::sync::Arc;

use super::rules::not_linear;
use super::{Argument, transpose};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::mask::{kept, present, spread};
use crate::ir::{Builder, CustomTranspose, Graph, HostCall, Op, Scan, Value};

pub(super) fn known_values(operands: &[Argument]) -> Vec<Value> {
    operands.iter().filter_map(|operand| operand.known()).collect()
}

pub(super) fn linearity(operands: &[Argument]) -> Vec<bool> {
    operands.iter().map(|operand| operand.is_linear()).collect()
}

/// Real values for cotangents, of the given types.
pub(crate) fn or_zeros(
    b: &mut Builder,
    cotangents: impl IntoIterator<Item = Option<Value>>,
    types: &[ArrayType],
) -> Vec<Value> {
    cotangents
        .into_iter()
        .zip(types)
        .map(|(cotangent, ty)| cotangent.unwrap_or_else(|| b.zeros(ty)))
        .collect()
}

/// The cotangents so far of the linear operands, as real values.
pub(super) fn totals(b: &mut Builder, operands: &[Argument], types: &[ArrayType]) -> Vec<Value> {
    let linear = linearity(operands);
    or_zeros(
        b,
        kept(operands, &linear).iter().map(|operand| operand.cotangent()),
        &kept(types, &linear),
    )
}

/// Replaces the cotangents of the linear operands.
pub(super) fn store(operands: &mut [Argument], totals: impl IntoIterator<Item = Option<Value>>) {
    let linear = operands.iter_mut().filter(|operand| operand.is_linear());
    linear.zip(totals).for_each(|(operand, total)| *operand = Argument::Linear(total));
}

/// Arguments for a body: the `known` values, and between them `totals` for the linear ones. Once
/// those run out the totals are zero.
pub(super) fn arguments(
    linear: &[bool],
    known: &[Value],
    totals: impl IntoIterator<Item = Option<Value>>,
) -> Vec<Argument> {
    let (mut known, mut totals) = (known.iter(), totals.into_iter());
    let argument = |&is_linear: &bool| match is_linear {
        true => Argument::Linear(totals.next().flatten()),
        false => Argument::Known(*known.next().expect("a value for each known operand")),
    };
    linear.iter().map(argument).collect()
}

/// Transposes an operation that runs one of `bodies` once. `wrap` makes it from the new bodies, and
/// its operands are `leading`, the known operands, the totals so far and the results' cotangents.
fn call(
    b: &mut Builder,
    bodies: &[Arc<Graph>],
    leading: &[Value],
    (operands, types): (&mut [Argument], &[ArrayType]),
    cotangents: &[Option<Value>],
    wrap: fn(Vec<Arc<Graph>>) -> Op,
) -> Result<()> {
    let (linear, known) = (linearity(operands), known_values(operands));
    let so_far: Vec<_> =
        kept(operands, &linear).iter().map(|operand| operand.cotangent()).collect();
    let inputs: Vec<_> =
        known.iter().chain(so_far.iter().chain(cotangents).flatten()).copied().collect();
    let backward = |body: &Arc<Graph>| {
        b.subgraph(&b.types(&inputs), |b, inputs| {
            let (known, rest) = inputs.split_at(known.len());
            let mut rest = rest.iter().copied();
            let arguments = arguments(&linear, known, spread(&mut rest, &present(&so_far)));
            let totals = transpose(b, body, &arguments, &spread(rest, &present(cotangents)))?;
            Ok(or_zeros(b, totals, &kept(types, &linear)))
        })
    };
    let op = wrap(bodies.iter().map(backward).collect::<Result<_>>()?);
    store(operands, b.emit_many(op, &[leading, &inputs].concat()).into_iter().map(Some));
    Ok(())
}

pub(super) fn cond(
    b: &mut Builder,
    branches: &[Arc<Graph>],
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let index = operands[0].known().ok_or_else(|| not_linear("a condition"))?;
    call(b, branches, &[index], (&mut operands[1..], &types[1..]), cotangents, Op::Cond)
}

pub(super) fn checkpoint(
    b: &mut Builder,
    body: &Arc<Graph>,
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let wrap = |mut bodies: Vec<_>| Op::Checkpoint { body: bodies.remove(0), recomputing: true };
    call(b, std::slice::from_ref(body), &[], (operands, types), cotangents, wrap)
}

/// Scans in the other direction, carrying the totals of the linear constants along with the carry's
/// cotangents. Partial evaluation has left only linear carries.
pub(super) fn scan(
    b: &mut Builder,
    scan: &Scan,
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let ((constants, _, xs), (constant_types, carry_types, _)) =
        (scan.split(operands), scan.split(types));
    let (known_constants, constant_totals) =
        (known_values(constants), totals(b, constants, constant_types));
    let (carry_cotangents, ys_cotangents) = cotangents.split_at(scan.carries);
    let carry =
        [constant_totals.clone(), or_zeros(b, carry_cotangents.iter().copied(), carry_types)]
            .concat();
    let known_xs = known_values(xs);
    let scanned: Vec<_> = known_xs.iter().chain(ys_cotangents.iter().flatten()).copied().collect();
    let linear = [linearity(constants), vec![true; scan.carries], linearity(xs)].concat();

    let row_types = b.types(&scanned).iter().map(ArrayType::unstacked).collect();
    let body = b.subgraph(
        &[b.types(&known_constants), b.types(&carry), row_types].concat(),
        |b, inputs| {
            let (known_constants, inputs) = inputs.split_at(known_constants.len());
            let (totals, inputs) = inputs.split_at(constant_totals.len());
            let (carry, inputs) = inputs.split_at(scan.carries);
            let (known_rows, ys) = inputs.split_at(known_xs.len());
            let arguments = arguments(
                &linear,
                &[known_constants, known_rows].concat(),
                totals.iter().copied().map(Some),
            );
            let cotangents = carry
                .iter()
                .copied()
                .map(Some)
                .chain(spread(ys.iter().copied(), &present(ys_cotangents)));
            let results = transpose(b, &scan.body, &arguments, &cotangents.collect::<Vec<_>>())?;
            Ok(or_zeros(b, results, &kept(&scan.body.input_types(), &linear)))
        },
    )?;
    let backward = Scan {
        body,
        constants: known_constants.len(),
        carries: carry.len(),
        reverse: !scan.reverse,
        ..*scan
    };
    let results = b.emit_many(Op::Scan(backward), &[known_constants, carry, scanned].concat());
    finish_loop(b, operands, scan.constants, &linear, &results);
    Ok(())
}

/// Hands out the results of a transposed loop, one for each `linear` operand. Those of the first
/// `constants` operands already include their totals so far.
pub(super) fn finish_loop(
    b: &mut Builder,
    operands: &mut [Argument],
    constants: usize,
    linear: &[bool],
    results: &[Value],
) {
    for (position, result) in spread(results.iter().copied(), linear).into_iter().enumerate() {
        match result {
            Some(_) if position < constants => operands[position] = Argument::Linear(result),
            Some(result) => operands[position].accumulate(b, |_| result),
            None => {}
        }
    }
}

pub(super) fn custom(
    b: &mut Builder,
    custom: &CustomTranspose,
    operands: &mut [Argument],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let (residuals, tangents) = operands.split_at_mut(custom.residuals);
    if linearity(residuals).contains(&true) {
        return Err(not_linear("custom_vjp"));
    }
    let cotangents =
        or_zeros(b, cotangents.iter().copied(), &custom.backward.input_types()[custom.residuals..]);
    let terms = b.inline(&custom.backward, &[known_values(residuals), cotangents].concat());
    tangents.iter_mut().zip(terms).for_each(|(tangent, term)| tangent.accumulate(b, |_| term));
    Ok(())
}

pub(super) fn host_call(
    b: &mut Builder,
    call: &HostCall,
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let Some(rule) = call.rule(|rules| rules.transpose(types, &linearity(operands)))? else {
        let totals = transpose(b, call.in_place_of("transpose")?, operands, cotangents)?;
        store(operands, totals);
        return Ok(());
    };
    let cotangents = or_zeros(b, cotangents.iter().copied(), &call.results);
    let terms = b.inline(&rule, &[known_values(operands), cotangents].concat());
    let linear = operands.iter_mut().filter(|operand| operand.is_linear());
    linear.zip(terms).for_each(|(operand, term)| operand.accumulate(b, |_| term));
    Ok(())
}
