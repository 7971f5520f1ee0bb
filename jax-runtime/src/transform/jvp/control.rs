//! Derivatives of operations with bodies.
//!
//! In the derived operation and its bodies, each tangent directly follows its primal, so the
//! constants, the carry and the scanned arrays each stay together.

use super::{Dual, Duals, jvp, primals, sum};
use crate::error::{Result, error};
use crate::ir::mask::{count, spread};
use crate::ir::{Builder, CustomJvp, Equation, Graph, HostCall, Op, Scan, ShardMap, Value, While};
use crate::passes::without_effects;
use crate::transform::flow::Flow;

fn pack(b: &mut Builder, duals: &[Dual], active: &[bool]) -> Vec<Value> {
    let mut values = Vec::new();
    for (dual, &is_active) in duals.iter().zip(active) {
        values.push(dual.primal);
        values.extend(is_active.then(|| dual.tangent_or_zeros(b)));
    }
    values
}

fn unpack(values: &[Value], active: &[bool]) -> Duals {
    let mut values = values.iter().copied();
    let mut next = || values.next().expect("a value for each primal and active tangent");
    active
        .iter()
        .map(|&is_active| Dual { primal: next(), tangent: is_active.then(&mut next) })
        .collect()
}

/// The items, with those that are `active` twice.
fn doubled<T: Clone>(items: &[T], active: &[bool]) -> Vec<T> {
    let copies = |(item, &is_active)| std::iter::repeat_n(item, 1 + usize::from(is_active));
    items.iter().zip(active).flat_map(copies).cloned().collect()
}

fn has_tangent(duals: &[Dual]) -> Vec<bool> {
    duals.iter().map(|dual| dual.tangent.is_some()).collect()
}

pub(super) fn with_bodies(b: &mut Builder, equation: &Equation, inputs: &[Dual]) -> Result<Duals> {
    let mut active = has_tangent(inputs);
    let active_results = Flow::Tangents.across(&equation.op, &mut active, equation.outputs.len());
    let derive = |body: &Graph, active: &[bool], active_results: &[bool]| {
        b.subgraph(&doubled(&body.input_types(), active), |b, inputs| {
            let outputs = jvp(b, body, &unpack(inputs, active))?;
            Ok(pack(b, &outputs, active_results))
        })
    };
    let packed_length = |operands: usize| operands + count(&active[..operands]);
    let op = match &equation.op {
        Op::Cond(branches) => Op::Cond(
            branches
                .iter()
                .map(|branch| derive(branch, &active[1..], &active_results))
                .collect::<Result<_>>()?,
        ),
        Op::Scan(scan) => {
            let constants = packed_length(scan.constants);
            let carries = packed_length(scan.constants + scan.carries) - constants;
            Op::Scan(Scan {
                body: derive(&scan.body, &active, &active_results)?,
                constants,
                carries,
                ..*scan
            })
        }
        Op::While(params) => {
            let body = derive(&params.body, &active, &active_results)?;
            let condition = b.subgraph(&body.input_types(), |b, inputs| {
                Ok(b.inline(&params.condition, &primals(&unpack(inputs, &active))))
            })?;
            Op::While(While { condition, body, constants: packed_length(params.constants) })
        }
        Op::ShardMap(map) => Op::from(ShardMap {
            mesh: map.mesh,
            body: derive(&map.body, &active, &active_results)?,
            inputs: doubled(&map.inputs, &active),
            outputs: doubled(&map.outputs, &active_results),
        }),
        op => op.map_bodies(|body| derive(body, &active, &active_results))?,
    };
    let operands = pack(b, inputs, &active);
    Ok(unpack(&b.emit_many(op, &operands), &active_results))
}

pub(super) fn barrier(b: &mut Builder, inputs: &[Dual]) -> Duals {
    let active = has_tangent(inputs);
    let operands = pack(b, inputs, &active);
    unpack(&b.emit_many(Op::Barrier, &operands), &active)
}

/// The user's rule covers the arguments. What the function captured is differentiated as usual.
pub(super) fn custom(b: &mut Builder, custom: &CustomJvp, inputs: &[Dual]) -> Result<Duals> {
    let operands = primals(inputs);
    let results = b.emit_many(Op::CustomJvp(custom.clone()), &operands);
    let mut duals: Duals = results.iter().copied().map(Dual::constant).collect();
    let (captures, arguments) = inputs.split_at(custom.captures);

    if has_tangent(arguments).contains(&true) {
        let rule = custom.rule.as_ref().ok_or_else(|| {
            error!(Unsupported, "a custom derivative is missing: its rule calls its own function and cannot be taken to so high an order, or `export` left it out of a module")
        })?;
        let mut rule_inputs = [&operands[..], &results].concat();
        for argument in arguments {
            if b.dtype(argument.primal).is_inexact() {
                rule_inputs.push(argument.tangent_or_zeros(b));
            }
        }
        let outputs = b.inline(rule, &rule_inputs);
        let (values, tangents) = outputs.split_at(outputs.len() / 2);
        let inexact = duals.iter_mut().filter(|dual| b.dtype(dual.primal).is_inexact());
        for (dual, (&primal, &tangent)) in inexact.zip(values.iter().zip(tangents)) {
            *dual = Dual { primal, tangent: Some(tangent) };
        }
    }
    if has_tangent(captures).contains(&true) {
        let held = arguments.iter().map(|argument| Dual::constant(argument.primal));
        let varied = jvp(
            b,
            &without_effects(&custom.primal),
            &captures.iter().copied().chain(held).collect::<Vec<_>>(),
        )?;
        duals
            .iter_mut()
            .zip(varied)
            .for_each(|(dual, varied)| dual.tangent = sum(b, dual.tangent, varied.tangent));
    }
    Ok(duals)
}

pub(super) fn host_call(b: &mut Builder, call: &HostCall, inputs: &[Dual]) -> Result<Duals> {
    let operands = primals(inputs);
    let Some(rule) = call.rule(|rules| rules.jvp(&b.types(&operands), &has_tangent(inputs)))?
    else {
        return Ok(jvp(b, call.in_place_of("jvp")?, inputs)?.into());
    };
    let results = b.emit_many(Op::HostCall(call.clone()), &operands);
    let tangents = inputs.iter().filter_map(|input| input.tangent);
    let tangents = b.inline(
        &rule,
        &operands.iter().chain(&results).copied().chain(tangents).collect::<Vec<_>>(),
    );
    Ok(with_tangents(b, &results, tangents))
}

/// Gives each inexact result the next of `tangents`.
fn with_tangents(b: &Builder, results: &[Value], tangents: Vec<Value>) -> Duals {
    let is_inexact: Vec<_> = results.iter().map(|&result| b.dtype(result).is_inexact()).collect();
    results
        .iter()
        .zip(spread(tangents, &is_inexact))
        .map(|(&primal, tangent)| Dual { primal, tangent })
        .collect()
}
