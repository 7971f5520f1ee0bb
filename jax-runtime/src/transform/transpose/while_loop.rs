//! The transpose of a while loop, whose number of steps is not known when it is compiled.
//!
//! The loop's carry has a nonlinear part, the *state*, which steers it. Going backwards needs the
//! state of each step, last first, and those cannot all be stored. So the steps are counted, and
//! then each state is recomputed from a stack of checkpoints: from the top one, go half of the way
//! to the wanted step, push that state, and repeat. `n` steps cost `n log2(n) / 2` more.

use std::sync::Arc;

use super::control::{arguments, finish_loop, known_values, linearity, or_zeros, totals};
use super::rules::not_linear;
use super::{Argument, transpose};
use crate::error::Result;
use crate::ir::mask::{kept, negated, spread};
use crate::ir::{BinaryOp, Builder, CompareOp, Graph, Op, Value, While};
use crate::passes::prune;
use crate::transform::flow::Flow;
use crate::{ArrayType, DType};

/// The initial state, and one checkpoint for each halving of up to 2^31 steps. In a longer loop the
/// last checkpoint goes all the way.
const STACK_DEPTH: usize = 32;

pub(super) fn transpose_while(
    b: &mut Builder,
    params: &While,
    operands: &mut [Argument],
    types: &[ArrayType],
    cotangents: &[Option<Value>],
) -> Result<()> {
    let mut linear = linearity(operands);
    let linear_carry = Flow::Data.across(&Op::While(params.clone()), &mut linear, cotangents.len());
    if Flow::Data.through(&params.condition, &linear)[0] {
        return Err(not_linear("a loop's condition"));
    }
    let (nonlinear, is_state) = (negated(&linear), negated(&linear_carry));
    let forward = Forward {
        condition: prune(&params.condition, &nonlinear, &[true]),
        step: prune(&params.body, &nonlinear, &is_state),
    };
    let (constants, carry) = operands.split_at(params.constants);
    let (known_constants, state) = (known_values(constants), known_values(&kept(carry, &is_state)));

    let steps = forward.count_steps(b, &known_constants, &state)?;
    let stack = Stack::starting_at(b, &state);
    let constant_totals = totals(b, constants, &types[..params.constants]);
    let carry_cotangents = or_zeros(
        b,
        kept(cotangents, &linear_carry),
        &kept(&types[params.constants..], &linear_carry),
    );

    let stack_end = 1 + stack.0.len();
    let results = b.while_loop(
        &known_constants,
        &[&[steps], &stack.0[..], &constant_totals, &carry_cotangents].concat(),
        |b, _, carry| b.compare_with(CompareOp::Gt, carry[0], 0.0),
        |b, constants, carry| {
            let step = b.binary_with(BinaryOp::Sub, carry[0], 1.0);
            let mut stack =
                forward.reach(b, constants, Stack(carry[1..stack_end].to_vec()), step)?;
            let state = stack.top_state(b);
            stack.0[0] = b.binary_with(BinaryOp::Sub, stack.0[0], 1.0);

            let (totals, cotangents) = carry[stack_end..].split_at(constant_totals.len());
            let arguments =
                arguments(&linear, &[constants, &state].concat(), totals.iter().copied().map(Some));
            let cotangents = spread(cotangents.iter().copied(), &linear_carry);
            let results = transpose(b, &params.body, &arguments, &cotangents)?;
            Ok([vec![step], stack.0, or_zeros(b, results, &kept(types, &linear))].concat())
        },
    )?;
    finish_loop(b, operands, params.constants, &linear, &results[stack_end..]);
    Ok(())
}

/// The nonlinear part of the loop. Both graphs take the known constants, then the state.
struct Forward {
    condition: Arc<Graph>,
    step: Arc<Graph>,
}

impl Forward {
    /// Advances a step number followed by a state.
    fn advance(&self, b: &mut Builder, constants: &[Value], numbered: &[Value]) -> Vec<Value> {
        let next = b.binary_with(BinaryOp::Add, numbered[0], 1.0);
        [vec![next], b.inline(&self.step, &[constants, &numbered[1..]].concat())].concat()
    }

    fn count_steps(&self, b: &mut Builder, constants: &[Value], state: &[Value]) -> Result<Value> {
        let zero = b.zeros(&ArrayType::scalar(DType::I64));
        let numbered = b.while_loop(
            constants,
            &[&[zero], state].concat(),
            |b, constants, numbered| {
                b.inline(&self.condition, &[constants, &numbered[1..]].concat())[0]
            },
            |b, constants, numbered| Ok(self.advance(b, constants, numbered)),
        )?;
        Ok(numbered[0])
    }

    /// Pushes checkpoints until the top one is the state before step `wanted`.
    fn reach(
        &self,
        b: &mut Builder,
        constants: &[Value],
        stack: Stack,
        wanted: Value,
    ) -> Result<Stack> {
        let is_short_of = |b: &mut Builder, limit: &[Value], step: Value| {
            b.compare(CompareOp::Lt, step, limit[0])
        };
        let stack = b.while_loop(
            &[&[wanted], constants].concat(),
            &stack.0,
            |b, wanted, stack| {
                let step = b.row(stack[1], stack[0]);
                is_short_of(b, wanted, step)
            },
            |b, constants, stack| {
                let stack = Stack(stack.to_vec());
                let top = stack.top(b);
                let distance = b.sub(constants[0], top[0]);
                let left_over = b.binary_with(BinaryOp::ShiftRightLogical, distance, 1.0);
                let halfway = b.sub(constants[0], left_over);
                let is_last = b.compare_with(CompareOp::Eq, stack.0[0], (STACK_DEPTH - 2) as f64);
                let halfway = b.select(is_last, constants[0], halfway);
                let checkpoint = b.while_loop(
                    &[&[halfway], &constants[1..]].concat(),
                    &top,
                    |b, halfway, numbered| is_short_of(b, halfway, numbered[0]),
                    |b, constants, numbered| Ok(self.advance(b, &constants[1..], numbered)),
                )?;
                Ok(stack.pushed(b, &checkpoint).0)
            },
        )?;
        Ok(Stack(stack))
    }
}

/// The index of the top checkpoint, then one array of rows for the step numbers and one for each
/// value of the state.
struct Stack(Vec<Value>);

impl Stack {
    fn starting_at(b: &mut Builder, state: &[Value]) -> Self {
        let [zero, first_step] =
            [DType::I32, DType::I64].map(|dtype| b.zeros(&ArrayType::scalar(dtype)));
        let rows = [first_step]
            .into_iter()
            .chain(state.iter().copied())
            .map(|value| b.repeat(value, 0, STACK_DEPTH));
        Self([zero].into_iter().chain(rows).collect())
    }

    /// A step number, then the state before that step.
    fn top(&self, b: &mut Builder) -> Vec<Value> {
        self.0[1..].iter().map(|&rows| b.row(rows, self.0[0])).collect()
    }

    fn top_state(&self, b: &mut Builder) -> Vec<Value> {
        self.top(b).split_off(1)
    }

    fn pushed(&self, b: &mut Builder, numbered: &[Value]) -> Self {
        let top = b.binary_with(BinaryOp::Add, self.0[0], 1.0);
        let rows =
            self.0[1..].iter().zip(numbered).map(|(&rows, &value)| b.set_row(rows, top, value));
        Self([top].into_iter().chain(rows).collect())
    }
}
