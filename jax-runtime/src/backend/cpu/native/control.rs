//! Loops and branches. A small value that crosses one is in variables, and a large one stays at
//! one address.

use std::ops::Range;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Variable;

use super::scalars::register_type;
use super::{ADDRESS, Emitter, Held, SMALL, Typed};
use crate::ir::{Graph, Op, Scan, While};
use crate::{ArrayType, DType};

/// Where the paths that meet leave one array.
enum Joint {
    Variables(Vec<Variable>),
    /// `None` until the first path has arrived.
    Memory(Option<Value>),
}

impl Emitter<'_> {
    fn joints<'a>(&mut self, types: impl IntoIterator<Item = &'a ArrayType>) -> Option<Vec<Joint>> {
        let joint = |ty: &ArrayType| {
            let register = register_type(ty.dtype)?;
            Some(match ty.size() {
                size @ 0..=SMALL => {
                    Joint::Variables((0..size).map(|_| self.code.declare_var(register)).collect())
                }
                _ => Joint::Memory(None),
            })
        };
        types.into_iter().map(joint).collect()
    }

    /// Leaves `values` at the joints, and goes to `next`.
    fn arrive(&mut self, joints: &mut [Joint], values: &[Held], next: Block) -> Option<()> {
        for (joint, value) in joints.iter_mut().zip(values) {
            match (joint, value) {
                (Joint::Variables(variables), Held::Registers(elements)) => {
                    variables
                        .iter()
                        .zip(elements)
                        .for_each(|(&variable, &element)| self.code.def_var(variable, element));
                }
                (Joint::Memory(place), &Held::Memory { address, is_owned: true })
                    if place.is_none_or(|place| place == address) =>
                {
                    *place = Some(address);
                }
                _ => return None,
            }
        }
        self.code.ins().jump(next, &[]);
        Some(())
    }

    /// Goes on in `block`, with what is at the joints.
    fn depart(&mut self, joints: &[Joint], block: Block) -> Vec<Held> {
        self.code.switch_to_block(block);
        let value = |joint: &Joint| match joint {
            Joint::Variables(variables) => Held::Registers(
                variables.iter().map(|&variable| self.code.use_var(variable)).collect(),
            ),
            Joint::Memory(address) => {
                Held::Memory { address: address.expect("a path has arrived"), is_owned: true }
            }
        };
        joints.iter().map(value).collect()
    }

    /// Emits `while test(carry) { carry = step(carry) }`.
    fn repeat(
        &mut self,
        carry: &[Typed],
        test: impl FnOnce(&mut Self, &[Held]) -> Option<Value>,
        step: impl FnOnce(&mut Self, Vec<Held>) -> Option<Vec<Held>>,
    ) -> Option<Vec<Held>> {
        let [top, body, end] = [(); 3].map(|()| self.code.create_block());
        let mut joints = self.joints(carry.iter().map(|&(_, ty)| ty))?;
        self.arrive(&mut joints, &carry.iter().map(|(x, _)| x.clone()).collect::<Vec<_>>(), top)?;
        let current = self.depart(&joints, top);
        let goes_on = test(self, &current)?;
        self.code.ins().brif(goes_on, body, &[], end, &[]);
        self.code.switch_to_block(body);
        let next = step(self, current.clone())?;
        self.arrive(&mut joints, &next, top)?;
        self.code.switch_to_block(end);
        Some(current)
    }

    pub(super) fn while_loop(&mut self, params: &While, operands: &[Typed]) -> Option<Vec<Held>> {
        let (constants, carry) = operands.split_at(params.constants);
        let constants = || constants.iter().map(|(x, _)| x.lent());
        let test = |this: &mut Self, carry: &[Held]| {
            let arguments = constants().chain(carry.iter().map(Held::lent)).collect();
            Some(this.graph(&params.condition, arguments)?[0].registers()?[0])
        };
        self.repeat(carry, test, |this, carry| {
            this.graph(&params.body, constants().chain(carry).collect())
        })
    }

    /// Returns the final carry. `xs` and `ys` are the addresses of the scanned and stacked arrays.
    fn scan(
        &mut self,
        scan: &Scan,
        [constants, carry]: [&[Typed]; 2],
        xs: &[Value],
        ys: &[Value],
    ) -> Option<Vec<Held>> {
        let (inputs, outputs) = (scan.body.input_types(), scan.body.output_types());
        let (counter, length) = (self.code.declare_var(ADDRESS), self.offset(scan.length));
        let (zero, one) = (self.offset(0), self.offset(1));
        self.code.def_var(counter, zero);
        let test = |this: &mut Self, _: &[Held]| {
            let done = this.code.use_var(counter);
            Some(this.code.ins().icmp(IntCC::NotEqual, done, length))
        };
        self.repeat(carry, test, |this, carry| {
            let done = this.code.use_var(counter);
            let next = this.code.ins().iadd(done, one);
            this.code.def_var(counter, next);
            let step = if scan.reverse { this.code.ins().isub(length, next) } else { done };
            let row = |this: &mut Self, start: Value, ty: &ArrayType| {
                let bytes = this.offset(ty.bytes());
                let offset = this.code.ins().imul(step, bytes);
                this.code.ins().iadd(start, offset)
            };

            let mut arguments: Vec<_> =
                constants.iter().map(|(x, _)| x.lent()).chain(carry).collect();
            for (&start, ty) in xs.iter().zip(scan.split(&inputs).2) {
                let address = row(this, start, ty);
                arguments.push(this.held(address, ty, false)?);
            }
            let mut results = this.graph(&scan.body, arguments)?;
            for ((y, &start), ty) in
                results.drain(scan.carries..).zip(ys).zip(&outputs[scan.carries..])
            {
                let address = row(this, start, ty);
                this.store(address, y.registers()?);
            }
            Some(results)
        })
    }

    pub(super) fn inner_scan(
        &mut self,
        scan: &Scan,
        operands: &[Typed],
        results: &[ArrayType],
    ) -> Option<Vec<Held>> {
        let ((constants, carry, xs), stacked) = (scan.split(operands), &results[scan.carries..]);
        let xs: Vec<_> = xs.iter().map(|x| self.in_memory(x)).collect();
        let ys: Vec<_> = stacked
            .iter()
            .map(|ty| (ty.size() <= SMALL).then(|| self.stack_memory(ty.bytes())))
            .collect::<Option<_>>()?;
        let carry = self.scan(scan, [constants, carry], &xs, &ys)?;
        carry
            .into_iter()
            .map(Some)
            .chain(ys.into_iter().zip(stacked).map(|(address, ty)| self.held(address, ty, false)))
            .collect()
    }

    pub(super) fn cond(
        &mut self,
        branches: &[Arc<Graph>],
        operands: &[Typed],
        results: &[ArrayType],
    ) -> Option<Vec<Held>> {
        let index = self.convert(operands[0].0.registers()?[0], operands[0].1.dtype, DType::I32)?;
        let (mut joints, end) = (self.joints(results)?, self.code.create_block());
        for (position, branch) in branches.iter().enumerate() {
            let later = (position + 1 < branches.len()).then(|| self.code.create_block());
            if let Some(later) = later {
                let (own, number) =
                    (self.code.create_block(), self.number(DType::I32, position as i128)?);
                let is_later = self.code.ins().icmp(IntCC::SignedGreaterThan, index, number);
                self.code.ins().brif(is_later, later, &[], own, &[]);
                self.code.switch_to_block(own);
            }
            let outputs =
                self.graph(branch, operands[1..].iter().map(|(x, _)| x.clone()).collect())?;
            self.arrive(&mut joints, &outputs, end)?;
            later.into_iter().for_each(|later| self.code.switch_to_block(later));
        }
        Some(self.depart(&joints, end))
    }

    /// Emits the loop between the tables of its `inputs` and its `outputs`.
    pub(super) fn outermost_loop(
        &mut self,
        op: &Op,
        types: &[ArrayType],
        carry: Range<usize>,
        [inputs, outputs]: [Value; 2],
    ) -> Option<()> {
        let (constants, carries) = (carry.start, carry.len());
        let results = op.bodies().last()?.outputs().len();
        let (inputs, ys) = (
            self.load(inputs, ADDRESS, 0..types.len()),
            self.load(outputs, ADDRESS, carries..results),
        );
        let mut operands = Vec::new();
        for (position, ty) in types[..constants + carries].iter().enumerate() {
            operands.push((self.held(inputs[position], ty, position >= constants)?, ty));
        }
        let carry = match op {
            Op::Scan(scan) => {
                let xs = &inputs[constants + carries..];
                self.scan(scan, operands.split_at(constants).into(), xs, &ys)?
            }
            Op::While(params) => self.while_loop(params, &operands)?,
            _ => return None,
        };
        for (value, &address) in carry.iter().zip(&inputs[constants..]) {
            self.store(address, value.registers().unwrap_or_default());
        }
        Some(())
    }
}
