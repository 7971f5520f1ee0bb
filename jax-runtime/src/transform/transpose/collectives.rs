//! The transposes of a map over devices, and of the operations between them.
//!
//! Inside the map a cotangent is one device's part (see `ir::collective`). So a replicated result
//! hands each device an equal part of its cotangent, and a replicated operand gets the sum.

use super::control::{arguments, known_values, linearity, or_zeros};
use super::rules::not_linear;
use super::{Argument, transpose};
use crate::error::Result;
use crate::ir::mask::{kept, negated, present, spread};
use crate::ir::{Builder, Collective, Exchange, Layout, Reducer, ShardMap, Value};

pub(super) fn shard_map(
    b: &mut Builder,
    map: &ShardMap,
    operands: &mut [Argument],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let (mesh, linear, given) = (map.mesh, linearity(operands), present(cotangents));
    let (known, block_types) = (negated(&linear), map.body.input_types());
    let [results, outputs] = [kept(&map.outputs, &given), kept(&map.inputs, &linear)];
    let copies = |layout: &Layout| mesh.axes_in(!layout.varying_axes());

    let types = [kept(&block_types, &known), kept(&map.body.output_types(), &given)].concat();
    let body = b.subgraph(&types, |b, inputs| {
        let (known, cotangents) = inputs.split_at(inputs.len() - results.len());
        let part = |(&ct, layout)| b.part_of(ct, mesh.size_of(&copies(layout)));
        let parts = spread(cotangents.iter().zip(&results).map(part), &given);
        let parts = transpose(b, &map.body, &arguments(&linear, known, []), &parts)?;
        let parts = or_zeros(b, parts, &kept(&block_types, &linear)).into_iter().zip(&outputs);
        Ok(parts.map(|(part, layout)| b.sum_along(mesh, &copies(layout), part)).collect())
    })?;

    let mut values = known_values(operands);
    values.extend(cotangents.iter().flatten());
    let inputs = [kept(&map.inputs, &known), results].concat();
    let terms = b.emit_many(ShardMap { mesh, body, inputs, outputs }.into(), &values);
    let linear = operands.iter_mut().filter(|operand| operand.is_linear());
    linear.zip(terms).for_each(|(operand, term)| operand.accumulate(b, |_| term));
    Ok(())
}

pub(super) fn collective(
    b: &mut Builder,
    collective: &Collective,
    operands: &mut [Argument],
    cotangent: Value,
) -> Result<()> {
    let exchange = match &collective.exchange {
        Exchange::Vary => {
            operands[0].accumulate(b, |_| cotangent);
            return Ok(());
        }
        own @ (Exchange::Reduce(Reducer::Sum) | Exchange::Total | Exchange::Part) => own.clone(),
        &Exchange::Gather { axis } => Exchange::Scatter { axis },
        &Exchange::Scatter { axis } => Exchange::Gather { axis },
        Exchange::Permute(pairs) => {
            Exchange::Permute(pairs.iter().map(|&[from, to]| [to, from]).collect())
        }
        other @ (Exchange::Reduce(_) | Exchange::Index) => return Err(not_linear(other.name())),
    };
    let values = [vec![cotangent], known_values(&operands[1..])].concat();
    operands[0].accumulate(b, |b| collective.emit(b, exchange, &values));
    Ok(())
}
