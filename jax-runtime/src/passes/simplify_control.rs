//! Simplifies branches and loops: constants go into their bodies, a branch on a constant is
//! inlined, and a value that only passes through no longer does.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::simplify::Simplifier;
use crate::dtype::Number;
use crate::ir::mask::{count, kept, negated};
use crate::ir::{Builder, Graph, Op, Scan, Value, Values, While};

impl Simplifier {
    pub(super) fn cond(
        &mut self,
        b: &mut Builder,
        branches: &[Arc<Graph>],
        inputs: &[Value],
    ) -> Values {
        let arguments = &inputs[1..];
        if let Some(Number::Integer(index)) = b.splat_of(inputs[0]).map(|index| index.number()) {
            let taken = index.clamp(0, branches.len() as i128 - 1) as usize;
            return self.inline(b, &branches[taken], arguments).into();
        }
        let branches: Vec<_> =
            branches.iter().map(|branch| specialise(b, branch, arguments)).collect();
        let forwarded: Vec<_> = branches.iter().map(|branch| branch.forwarded_inputs()).collect();
        let mut results = self.emit_once(b, Op::Cond(branches), inputs);
        for (position, result) in results.iter_mut().enumerate() {
            if let Some(input) = forwarded[0][position]
                && forwarded.iter().all(|other| other[position] == Some(input))
            {
                *result = arguments[input];
            }
        }
        results
    }

    pub(super) fn scan(&mut self, b: &mut Builder, scan: &Scan, inputs: &[Value]) -> Values {
        let carry = Carry::of(&scan.body, scan.constants, scan.carries);
        let (operands, constants) = (carry.regrouped(inputs), carry.constants());
        let body = specialise(b, &carry.body(&scan.body, true), &operands[..constants]);
        let scan = Scan { body, constants, carries: count(&carry.changes), ..*scan };
        carry.results(inputs, self.emit_once(b, Op::Scan(scan), &operands))
    }

    pub(super) fn while_loop(
        &mut self,
        b: &mut Builder,
        params: &While,
        inputs: &[Value],
    ) -> Values {
        let carry = Carry::of(&params.body, params.constants, inputs.len() - params.constants);
        let (operands, constants) = (carry.regrouped(inputs), carry.constants());
        let condition =
            specialise(b, &carry.body(&params.condition, false), &operands[..constants]);
        let body = specialise(b, &carry.body(&params.body, true), &operands[..constants]);
        carry.results(
            inputs,
            self.emit_once(b, Op::While(While { condition, body, constants }), &operands),
        )
    }
}

/// Simplifies `body` for the values of its first inputs: a constant is copied in, and an input that
/// repeats an earlier one is left unused.
fn specialise(outer: &Builder, body: &Graph, known: &[Value]) -> Arc<Graph> {
    let (mut b, mut simplifier) = (body.builder(), Simplifier::default());
    let mut arguments = b.inputs(&body.input_types());
    let mut first_input = FxHashMap::default();
    for (argument, &value) in arguments.iter_mut().zip(known) {
        *argument = match outer.splat_of(value) {
            Some(scalar) => simplifier.splat(&mut b, scalar, &outer.shape(value)),
            None => *first_input.entry(value).or_insert(*argument),
        };
    }
    let outputs = simplifier.inline(&mut b, body, &arguments);
    b.finish(outputs)
}

/// Which of a loop's carries its body changes. The others become constants.
struct Carry {
    start: usize,
    changes: Vec<bool>,
}

impl Carry {
    fn of(body: &Graph, start: usize, carries: usize) -> Self {
        let pairs = body.inputs()[start..start + carries].iter().zip(body.outputs());
        Self { start, changes: pairs.map(|(input, output)| input != output).collect() }
    }

    fn constants(&self) -> usize {
        self.start + self.changes.len() - count(&self.changes)
    }

    /// The operands with the unchanged carries before the others.
    fn regrouped(&self, operands: &[Value]) -> Vec<Value> {
        let (carry, rest) = operands[self.start..].split_at(self.changes.len());
        [
            &operands[..self.start],
            &kept(carry, &negated(&self.changes)),
            &kept(carry, &self.changes),
            rest,
        ]
        .concat()
    }

    /// `body` taking the regrouped operands. One that `returns_carry` leaves the unchanged part out.
    fn body(&self, body: &Arc<Graph>, returns_carry: bool) -> Arc<Graph> {
        if !self.changes.contains(&false) {
            return body.clone();
        }
        let mut b = body.builder();
        let inputs = b.inputs(&body.input_types());
        b.reorder_inputs(self.regrouped(&inputs));
        let mut outputs = b.inline(body, &inputs);
        if returns_carry {
            let (carry, rest) = outputs.split_at(self.changes.len());
            outputs = [&kept(carry, &self.changes), rest].concat();
        }
        b.finish(outputs)
    }

    /// The results of the original loop, given its operands and the results of the new one.
    fn results(&self, operands: &[Value], results: Values) -> Values {
        let mut results = results.into_iter();
        let final_value =
            |(&initial, &changes)| if changes { results.next().expect("a carry") } else { initial };
        let mut all: Values =
            operands[self.start..].iter().zip(&self.changes).map(final_value).collect();
        all.extend(results);
        all
    }
}
