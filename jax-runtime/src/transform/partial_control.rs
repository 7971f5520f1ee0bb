//! Partial evaluation of operations that have both known and unknown results.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::partial::{Part, Parts, Splitter, partially_evaluate};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::mask::{count, kept, negated, present, spread};
use crate::ir::{Builder, Equation, Graph, Layout, Op, Scan, ShardMap, Value, Values, While};
use crate::passes::variance::varying_outputs;
use crate::passes::{prune, without_effects};

/// A body in two parts.
struct Halves {
    /// Takes the known inputs, and gives the known outputs, then the residuals.
    known: Arc<Graph>,
    known_outputs: usize,
    /// Takes the residuals, then the unknown inputs, and gives the unknown outputs.
    rest: Arc<Graph>,
}

impl Halves {
    fn of(body: &Graph, unknown_inputs: &[bool], unknown_outputs: &[bool]) -> Result<Self> {
        let (mut b, known_inputs) = (body.builder(), negated(unknown_inputs));
        let inputs = b.inputs(&kept(&body.input_types(), &known_inputs));
        let split =
            partially_evaluate(&mut b, body, &spread(inputs, &known_inputs), unknown_outputs)?;
        let outputs: Vec<_> = split.known.into_iter().flatten().collect();
        let known_outputs = outputs.len();
        Ok(Self {
            known: b.finish([outputs, split.residuals].concat()),
            known_outputs,
            rest: split.rest,
        })
    }

    /// For each residual that is simply a known input, the position of that input.
    fn forwarded(&self) -> Vec<Option<usize>> {
        self.known.forwarded_inputs().split_off(self.known_outputs)
    }

    /// The known half with only the flagged residuals.
    fn storing(&self, residuals: &[bool]) -> Arc<Graph> {
        let outputs = [&vec![true; self.known_outputs], residuals].concat();
        prune(&self.known, &vec![true; self.known.inputs().len()], &outputs)
    }

    fn storing_nothing(&self) -> Arc<Graph> {
        self.storing(&vec![false; self.known.outputs().len() - self.known_outputs])
    }
}

/// An equation's operands, divided.
struct Operands<'a> {
    all: &'a [Part],
    /// Includes a known initial value of a carry that becomes unknown.
    unknown: Vec<bool>,
    known_values: Vec<Value>,
    unknown_results: Vec<bool>,
}

impl Operands<'_> {
    fn merge(&self, known: &[Value], unknown: &[Value]) -> Parts {
        let (mut known, mut unknown) =
            (known.iter().copied().map(Part::Known), unknown.iter().copied().map(Part::Unknown));
        let pick = |&is_unknown: &bool| if is_unknown { unknown.next() } else { known.next() };
        self.unknown_results.iter().filter_map(pick).collect()
    }
}

impl Splitter {
    /// `None` where the whole equation belongs to the rest.
    pub(super) fn split_control(
        &mut self,
        b: &mut Builder,
        equation: &Equation,
        inputs: &[Part],
    ) -> Result<Option<Parts>> {
        let op = &equation.op;
        if op.bodies().is_empty() && *op != Op::Barrier {
            return Ok(None);
        }
        let mut unknown: Vec<_> = inputs.iter().map(|input| input.known().is_none()).collect();
        let unknown_results = Flow::Data.across(op, &mut unknown, equation.outputs.len());
        let known_values =
            kept(inputs, &negated(&unknown)).iter().filter_map(|input| input.known()).collect();
        let operands = Operands { all: inputs, unknown, known_values, unknown_results };
        let (known, unknown) = match op {
            Op::Cond(branches) if !operands.unknown[0] => self.cond(b, branches, &operands)?,
            Op::Scan(scan) => self.scan(b, scan, &operands)?,
            Op::While(params) if !Flow::Data.through(&params.condition, &operands.unknown)[0] => {
                let known_inputs = negated(&operands.unknown);
                let condition =
                    Halves::of(&params.condition, &operands.unknown, &[false])?.storing_nothing();
                let body = Halves::of(&params.body, &operands.unknown, &operands.unknown_results)?
                    .storing_nothing();
                let known = Op::While(While {
                    condition,
                    body,
                    constants: count(&known_inputs[..params.constants]),
                });
                (b.emit_many(known, &operands.known_values), self.recompute(b, op, &operands)?)
            }
            Op::Checkpoint { body, recomputing } => {
                let known = Halves::of(body, &operands.unknown, &operands.unknown_results)?
                    .storing_nothing();
                let known = b.emit_many(
                    Op::Checkpoint { body: known, recomputing: *recomputing },
                    &operands.known_values,
                );
                (
                    known,
                    self.recompute(
                        b,
                        &Op::Checkpoint { body: body.clone(), recomputing: true },
                        &operands,
                    )?,
                )
            }
            Op::ShardMap(map) => self.shard_map(b, map, &operands)?,
            Op::Barrier => {
                let unknown = self.all_in_rest(b, kept(inputs, &operands.unknown));
                (
                    b.emit_many(Op::Barrier, &operands.known_values),
                    self.rest.emit_many(Op::Barrier, &unknown),
                )
            }
            _ => return Ok(None),
        };
        Ok(Some(operands.merge(&known, &unknown)))
    }

    /// Puts all of `op` in the rest, which so needs only its operands as residuals.
    fn recompute(&mut self, b: &Builder, op: &Op, operands: &Operands<'_>) -> Result<Values> {
        let inputs = self.all_in_rest(b, operands.all.iter().copied());
        let results =
            self.rest.emit_many(op.map_bodies(|body| Ok(without_effects(body)))?, &inputs);
        Ok(kept(&results, &operands.unknown_results).into())
    }

    /// The known map gives each device's residuals as one row of an array. One that is simply an
    /// operand is read from there.
    fn shard_map(
        &mut self,
        b: &mut Builder,
        map: &ShardMap,
        operands: &Operands<'_>,
    ) -> Result<(Values, Values)> {
        let halves = Halves::of(&map.body, &operands.unknown, &operands.unknown_results)?;
        let (mesh, count, forwarded) = (map.mesh, halves.known_outputs, halves.forwarded());
        let is_stored = negated(&present(&forwarded));
        let storing = halves.storing(&is_stored);
        let body = b.subgraph(&storing.input_types(), |b, inputs| {
            let mut outputs = b.inline(&storing, inputs);
            outputs[count..].iter_mut().for_each(|residual| *residual = b.repeat(*residual, 0, 1));
            Ok(outputs)
        })?;
        let inputs = kept(&map.inputs, &negated(&operands.unknown));
        let mut outputs = kept(&map.outputs, &negated(&operands.unknown_results));
        let stored = storing.output_types().into_iter().zip(varying_outputs(&storing, &inputs));
        outputs.extend(stored.skip(count).map(|(ty, varying)| {
            Layout::replicated(mesh, ty.ndim()).stacked(&mesh.axes_in(varying))
        }));
        let known_map = ShardMap { mesh, body, inputs, outputs };
        let mut known = b.emit_many(known_map.clone().into(), &operands.known_values);

        let rows = spread(known.drain(count..).zip(&known_map.outputs[count..]), &is_stored);
        let operand = |input: usize| (operands.known_values[input], &known_map.inputs[input]);
        let residuals =
            rows.into_iter().zip(forwarded).filter_map(|(row, x)| row.or(x.map(operand)));
        let (mut parts, mut inputs): (Vec<_>, Vec<_>) =
            residuals.map(|(value, layout)| (Part::Known(value), layout.clone())).unzip();
        parts.extend(kept(operands.all, &operands.unknown));
        inputs.extend(kept(&map.inputs, &operands.unknown));
        let mut types = halves.rest.input_types();
        types
            .iter_mut()
            .zip(&is_stored)
            .filter(|pair| *pair.1)
            .for_each(|(ty, _)| *ty = ty.stacked(1));
        let body = b.subgraph(&types, |b, blocks| {
            let blocks = blocks.iter().zip(halves.rest.input_types());
            let arguments = Vec::from_iter(blocks.map(|(&x, ty)| b.reshape(x, &ty.shape)));
            Ok(b.inline(&halves.rest, &arguments))
        })?;
        let outputs = kept(&map.outputs, &operands.unknown_results);
        let values = self.all_in_rest(b, parts);
        Ok((known, self.rest.emit_many(ShardMap { mesh, body, inputs, outputs }.into(), &values)))
    }

    /// The known `cond` gives the residuals of whichever branch ran, in slots that the branches share.
    fn cond(
        &mut self,
        b: &mut Builder,
        branches: &[Arc<Graph>],
        operands: &Operands<'_>,
    ) -> Result<(Values, Values)> {
        let halve = |branch: &Arc<Graph>| {
            Halves::of(branch, &operands.unknown[1..], &operands.unknown_results)
        };
        let halves: Vec<_> = branches.iter().map(halve).collect::<Result<_>>()?;
        let (known_outputs, known_inputs) =
            (halves[0].known_outputs, operands.known_values.len() - 1);

        // Where each residual is among the known arguments followed by the slots.
        let (mut slots, mut sources) = (Vec::<ArrayType>::new(), Vec::<Vec<usize>>::new());
        for half in &halves {
            let mut free = FxHashMap::<_, Vec<_>>::default();
            slots
                .iter()
                .enumerate()
                .rev()
                .for_each(|(slot, ty)| free.entry(ty.clone()).or_default().push(slot));
            let residuals = half.forwarded().into_iter().zip(half.rest.input_types());
            let source = |(forwarded, ty): (Option<usize>, ArrayType)| {
                forwarded.unwrap_or_else(|| {
                    let shared = free.get_mut(&ty).and_then(Vec::pop);
                    known_inputs
                        + shared.unwrap_or_else(|| {
                            slots.push(ty);
                            slots.len() - 1
                        })
                })
            };
            sources.push(residuals.map(source).collect());
        }

        let known_branches = halves.iter().zip(&sources).map(|(half, sources)| {
            b.subgraph(&half.known.input_types(), |b, inputs| {
                let mut outputs = b.inline(&half.known, inputs);
                let mut filled: Vec<_> = slots.iter().map(|ty| b.zeros(ty)).collect();
                for (residual, &source) in outputs.drain(known_outputs..).zip(sources) {
                    if let Some(slot) = source.checked_sub(known_inputs) {
                        filled[slot] = residual;
                    }
                }
                Ok([outputs, filled].concat())
            })
        });
        let mut known =
            b.emit_many(Op::Cond(known_branches.collect::<Result<_>>()?), &operands.known_values);

        let stored = operands
            .known_values
            .iter()
            .copied()
            .chain(known.drain(known_outputs..))
            .map(Part::Known);
        let inputs = self.all_in_rest(b, stored.chain(kept(operands.all, &operands.unknown)));
        let rest_branches = halves.iter().zip(&sources).map(|(half, sources)| {
            b.subgraph(&self.rest.types(&inputs[1..]), |b, inputs| {
                let residuals = sources.iter().map(|&source| inputs[source]);
                let arguments: Vec<_> =
                    residuals.chain(inputs[known_inputs + slots.len()..].iter().copied()).collect();
                Ok(b.inline(&half.rest, &arguments))
            })
        });
        let rest = Op::Cond(rest_branches.collect::<Result<_>>()?);
        Ok((known, self.rest.emit_many(rest, &inputs)))
    }

    /// The known scan stacks the residuals of each step, and the other one scans them. A residual
    /// that is the same in every step is computed once instead, and one that is a row of a scanned
    /// array is read from there.
    fn scan(
        &mut self,
        b: &mut Builder,
        scan: &Scan,
        operands: &Operands<'_>,
    ) -> Result<(Values, Values)> {
        let halves = Halves::of(&scan.body, &operands.unknown, &operands.unknown_results)?;
        let known_inputs = negated(&operands.unknown);
        let (constants, carries) =
            (count(scan.split(&known_inputs).0), count(scan.split(&known_inputs).1));
        let is_constant: Vec<_> =
            (0..operands.known_values.len()).map(|input| input < constants).collect();

        let varies = Flow::Data
            .through(&halves.known, &negated(&is_constant))
            .split_off(halves.known_outputs);
        let is_invariant = negated(&varies);
        let hoisted_outputs = [&vec![false; halves.known_outputs][..], &is_invariant].concat();
        let hoisted = prune(&without_effects(&halves.known), &is_constant, &hoisted_outputs);
        let invariants = b.inline(&hoisted, &operands.known_values[..constants]);

        let rows: Vec<_> = halves
            .forwarded()
            .into_iter()
            .map(|input| input.filter(|&input| input >= constants + carries))
            .collect();
        let is_stacked: Vec<_> =
            varies.iter().zip(&rows).map(|(&varies, row)| varies && row.is_none()).collect();
        let known_scan = Scan { body: halves.storing(&is_stacked), constants, carries, ..*scan };
        let mut known = b.emit_many(Op::Scan(known_scan), &operands.known_values);
        let stacked = spread(known.drain(halves.known_outputs..), &is_stacked);
        let scanned = stacked
            .into_iter()
            .zip(rows)
            .filter_map(|(stacked, row)| stacked.or(row.map(|input| operands.known_values[input])));

        let unknown = kept(operands.all, &operands.unknown);
        let inputs = invariants
            .iter()
            .copied()
            .map(Part::Known)
            .chain(unknown)
            .chain(scanned.map(Part::Known));
        let inputs = self.all_in_rest(b, inputs);
        let mut body = halves.rest.builder();
        let arguments = body.inputs(&halves.rest.input_types());
        let (residuals, unknown) = arguments.split_at(varies.len());
        body.reorder_inputs(
            [&kept(residuals, &is_invariant), unknown, &kept(residuals, &varies)].concat(),
        );
        let outputs = body.inline(&halves.rest, &arguments);
        let rest = Scan {
            body: body.finish(outputs),
            constants: invariants.len() + scan.constants - constants,
            carries: scan.carries - carries,
            ..*scan
        };
        Ok((known, self.rest.emit_many(Op::Scan(rest), &inputs)))
    }
}
