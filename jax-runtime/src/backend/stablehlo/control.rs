//! Lowers branches, loops and host calls.
//!
//! Effects keep their order by passing a token along: an operation with effects takes the writer's
//! token as its last operand and returns the next as its last result.

use std::sync::Arc;

use super::HOST_CALL_TARGET;
use super::syntax::{Type, list};
use super::writer::{Operand, Operands, Writer, array_types, tensors};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::ir::{BinaryOp, Builder, CompareOp, Graph, HostCall, Scan, Value, While};
use crate::{ArrayType, DType};

impl Writer<'_> {
    pub(super) fn cond(
        &mut self,
        branches: &[Arc<Graph>],
        operands: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let (index, arguments) = operands.split_at(1);
        let index = self.compose(index, |b, index| match b.dtype(index[0]) {
            DType::Bool => vec![b.convert(index[0], DType::I32)],
            // StableHLO takes the last branch for every index out of range.
            _ => vec![b.binary_with(BinaryOp::Max, index[0], 0.0)],
        })?;
        let ordered = branches.iter().any(|branch| branch.has_effects());
        let types = signature(&self.moved_types(results), ordered);
        let (chosen, token) = (self.begin("stablehlo.case", &index, &types), self.token.clone());
        for branch in branches {
            self.region(&[], |w, _| {
                let outputs = w.graph(branch, arguments)?;
                Ok(w.pass_on(&outputs, ordered))
            })?;
            self.token = token.clone();
        }
        self.end(&index, "", &chosen);
        Ok(self.receive(chosen, results, ordered))
    }

    pub(super) fn while_loop(&mut self, params: &While, operands: &[Operand]) -> Result<Operands> {
        if params.condition.has_effects() {
            // A condition cannot return a token.
            return self.compose(operands, |b, x| b.while_tested_in_body(params, x));
        }
        let (constants, carry) = operands.split_at(params.constants);
        let ordered = params.body.has_effects();
        let carried = array_types(carry);
        let types = signature(&self.moved_types(&carried), ordered);
        let initial = self.pass_on(carry, ordered);
        let results = self.begin("stablehlo.while", &initial, &types);
        self.region(&types, |w, state| {
            let carry = w.bitcast(&state[..carry.len()], &carried);
            w.graph(&params.condition, &[constants, &carry].concat())
        })?;
        self.region(&types, |w, state| {
            let carry = w.receive(state, &carried, ordered);
            let next = w.graph(&params.body, &[constants, &carry].concat())?;
            Ok(w.pass_on(&next, ordered))
        })?;
        self.end(&initial, "", &results);
        Ok(self.receive(results, &carried, ordered))
    }

    /// The values as a loop or a branch holds them.
    fn pass_on(&mut self, values: &[Operand], ordered: bool) -> Operands {
        let values = self.for_moving(values);
        self.with_token(values, ordered)
    }

    /// Undoes [`Self::pass_on`].
    fn receive(&mut self, held: Operands, types: &[ArrayType], ordered: bool) -> Operands {
        let values = self.take_token(held, ordered);
        self.bitcast(&values, types)
    }

    pub(super) fn host_call(&mut self, call: &HostCall, operands: &[Operand]) -> Result<Operands> {
        if let Some(mesh) = self.automatic_mesh().filter(|_| call.results.is_empty()) {
            return self.call_from_first_device(mesh, call, operands);
        }
        let number = self.target.host_call(call, array_types(operands))?;
        let ordered = call.kernel.has_effects();
        let (inputs, types) =
            (signature(&array_types(operands), ordered), signature(&call.results, ordered));
        // Without these, XLA is free to choose the layouts.
        let [operand_layouts, result_layouts] =
            [&inputs, &types].map(|all| list(all.iter().map(Type::row_major)));
        let attributes = format!(
            "call_target_name = \"{HOST_CALL_TARGET}\", has_side_effect = {ordered}, \
             api_version = 4 : i32, backend_config = {{call = {number} : ui64}}, \
             operand_layouts = [{operand_layouts}], result_layouts = [{result_layouts}]"
        );
        let operands = self.with_token(operands.to_vec(), ordered);
        let results = self.begin("stablehlo.custom_call", &operands, &types);
        self.end(&operands, &attributes, &results);
        Ok(self.take_token(results, ordered))
    }

    pub(super) fn with_token(&self, mut values: Operands, ordered: bool) -> Operands {
        values.extend(self.token.clone().filter(|_| ordered));
        values
    }

    pub(super) fn take_token(&mut self, mut values: Operands, ordered: bool) -> Operands {
        if ordered {
            self.token = values.pop();
        }
        values
    }
}

pub(super) fn signature(types: &[ArrayType], ordered: bool) -> Vec<Type> {
    tensors(types).into_iter().chain(ordered.then_some(Type::Token)).collect()
}

/// A counted loop that reads a row of each `xs` and writes a row of each `ys`. It is not unrolled,
/// since XLA would then reorder sums such as `t += 0.1` across steps.
pub(super) fn scan_as_while(b: &mut Builder, scan: &Scan, operands: &[Value]) -> Vec<Value> {
    let (constants, carry, xs) = scan.split(operands);
    let rows = scan.body.output_types().split_off(scan.carries);
    let ys: Vec<_> = rows.iter().map(|row| b.zeros(&row.stacked(scan.length))).collect();
    if scan.length == 0 {
        return [carry, &ys].concat();
    }
    let dtype = if i32::try_from(scan.length).is_ok() { DType::I32 } else { DType::U64 };
    let count = |b: &mut Builder, n: usize| b.splat(Scalar::from_integer(dtype, n as i128), &[]);
    let unfinished = |b: &mut Builder, _: &[Value], state: &[Value]| {
        let length = count(b, scan.length);
        b.compare(CompareOp::Lt, state[0], length)
    };
    let step = |b: &mut Builder, fixed: &[Value], state: &[Value]| {
        let (constants, xs) = fixed.split_at(scan.constants);
        let (counter, (carry, ys)) = (state[0], state[1..].split_at(scan.carries));
        let mut index = counter;
        if scan.reverse {
            let last = count(b, scan.length - 1);
            index = b.sub(last, counter);
        }
        let rows: Vec<_> = xs.iter().map(|&x| b.row(x, index)).collect();
        let mut next = b.inline(&scan.body, &[constants, carry, &rows].concat());
        for (row, &y) in next[scan.carries..].iter_mut().zip(ys) {
            *row = b.set_row(y, index, *row);
        }
        Ok([vec![b.binary_with(BinaryOp::Add, counter, 1.0)], next].concat())
    };
    let state = [&[count(b, 0)], carry, &ys].concat();
    let state = b.while_loop(&[constants, xs].concat(), &state, unfinished, step);
    state.expect("the body cannot fail").split_off(1)
}
