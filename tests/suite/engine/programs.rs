//! Random programs, on the engine and on XLA.
//!
//! Every float in them is a small whole number, so that any order of evaluation gives exactly the
//! same result. `JAX_TEST_PROGRAMS=5000` runs more of them, and `JAX_TEST_SEED=n` others.

use std::ops::Range;

use jax::DType::*;
use jax::prelude::*;
use jax::{ArrayType, Device, with_default_device};
use jax_workspace::{Dice, assert_arrays_close, engine, setting, xla_under_test};

const DTYPES: [DType; 16] =
    [F32, F32, F32, I32, I32, F64, F16, BF16, I8, I16, I64, U8, U16, U32, U64, U32];
const SHORT: [usize; 20] = [0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 33, 64, 128, 129];
const MEDIUM: [usize; 10] = [1, 2, 5, 12, 20, 40, 70, 140, 300, 3000];
const LONG: [usize; 11] = [1, 2, 3, 10, 16, 33, 64, 130, 257, 1000, 2048];
/// No float is larger, and no array has so many elements that their sum is inexact.
const LARGEST: f64 = 50.0;
const MOST_ELEMENTS: usize = 300_000;

fn any_type(dice: &mut Dice, lengths: &[usize], sizes: Range<usize>) -> ArrayType {
    loop {
        let shape: Vec<_> = (0..dice.below(4)).map(|_| dice.pick(lengths)).collect();
        if sizes.contains(&shape.iter().product()) {
            return ArrayType::new(dice.pick(&DTYPES), &shape);
        }
    }
}

/// Converts, and keeps a float small.
fn settle(x: &Array, dtype: DType) -> Array {
    let x = lax::convert_element_type(x, dtype);
    if dtype.is_float() { lax::max(lax::min(x, LARGEST), -LARGEST) } else { x }
}

/// A program being traced, and the values that it has so far.
struct Program {
    dice: Dice,
    values: Vec<Array>,
    depth: usize,
}

impl Program {
    fn grow(mut self, most_steps: usize) -> Self {
        for _ in 0..1 + self.dice.below(most_steps) {
            let x = if self.dice.one_in(2) { self.recent() } else { self.dice.pick(&self.values) };
            let results = match self.dice.below(17) {
                _ if x.size() > MOST_ELEMENTS / 3 && self.dice.one_in(2) => vec![],
                0..=3 => vec![self.elementwise(&x)],
                _ if x.ndim() == 0 => vec![],
                4..=6 => vec![self.layout(&x)],
                7..=9 if x.size() > 0 => self.reduction(&x),
                10 | 11 if x.size() > 0 => vec![self.library(&x)],
                12 | 13 if x.size() > 0 => vec![self.stencil(&x)],
                14 if x.size() > 0 => self.row_update(&x),
                15 if self.depth < 2 && (1..3000).contains(&x.size()) => self.recurrence(&x),
                _ if self.depth < 2 => self.control(&x),
                _ => vec![],
            };
            self.values.extend(results.into_iter().filter(|y| y.size() <= MOST_ELEMENTS));
        }
        self
    }

    fn recent(&mut self) -> Array {
        self.dice.pick(&self.values[self.values.len().saturating_sub(3)..])
    }

    /// A value of this type, made from an earlier one if any fits.
    fn fitting(&mut self, dtype: DType, shape: &[usize]) -> Array {
        for _ in 0..12 {
            let x = if self.dice.one_in(2) { self.recent() } else { self.dice.pick(&self.values) };
            let mut axes = 0..shape.len();
            let place = |&length: &usize| axes.find(|&axis| length == 1 || length == shape[axis]);
            if x.size() == shape.iter().product::<usize>() {
                return settle(&lax::reshape(&x, shape), dtype);
            } else if let Some(axes) = x.shape().iter().map(place).collect::<Option<Vec<_>>>() {
                return lax::broadcast_in_dim(settle(&x, dtype), shape, &axes);
            }
        }
        match shape.len() {
            0 => settle(&Array::from(self.dice.below(4) as i32), dtype),
            rank => settle(&lax::broadcasted_iota(I32, shape, self.dice.below(rank)), dtype),
        }
    }

    fn like(&mut self, x: &Array) -> Array {
        self.fitting(x.dtype(), x.shape())
    }

    fn elementwise(&mut self, x: &Array) -> Array {
        let y = self.like(x);
        let result = match self.dice.below(10) {
            0 | 1 => lax::add(x, y),
            2 => lax::sub(y, x),
            3 => lax::mul(x, y),
            4 => lax::add(lax::mul(x, lax::full_like(x, 2)), y),
            5 => lax::max(x, y),
            6 => lax::select(lax::lt(x, y), self.like(x), x),
            7 if x.dtype().is_integer() => lax::div(x, y),
            8 if x.dtype().is_integer() => lax::bitwise_xor(lax::shift_right_logical(x, 1), y),
            _ => return settle(x, self.dice.pick(&DTYPES)),
        };
        settle(&result, x.dtype())
    }

    fn layout(&mut self, x: &Array) -> Array {
        let (mut shape, dice) = (x.shape().to_vec(), &mut self.dice);
        let (axis, other) = (dice.below(shape.len()), dice.below(shape.len()));
        let mut axes: Vec<_> = (0..shape.len()).collect();
        match dice.below(7) {
            0 => {
                axes.swap(axis, other);
                lax::transpose(x, &axes)
            }
            1 => {
                let start: Vec<_> = shape.iter().map(|&n| dice.below(n / 2 + 1).min(2)).collect();
                let limit: Vec<_> =
                    shape.iter().map(|&n| n - dice.below(n / 2 + 1).min(1)).collect();
                let strides: Vec<_> = shape.iter().map(|_| dice.pick(&[1, 1, 1, 2])).collect();
                lax::slice(x, &start, &limit, &strides)
            }
            2 => lax::rev(x, &[axis]),
            3 => {
                shape.swap(axis, other);
                let last_two = shape.split_off(shape.len().saturating_sub(dice.below(3)));
                shape.push(last_two.iter().product());
                lax::reshape(x, &shape)
            }
            4 => {
                let mut padding = |&length: &usize| {
                    let [low, high] =
                        [(); 2].map(|()| dice.below(3) as isize - isize::from(length > 1));
                    (low, high, dice.pick(&[0, 0, 0, 0, 1, 2]))
                };
                let padding: Vec<_> = shape.iter().map(&mut padding).collect();
                lax::pad(x, self.fitting(x.dtype(), &[]), &padding)
            }
            5 if x.size() < MOST_ELEMENTS / 40 && shape.len() < 4 => {
                let new_axis = dice.below(shape.len() + 1);
                shape.insert(new_axis, dice.pick(&[2, 3, 16, 40]));
                axes[new_axis..].iter_mut().for_each(|axis| *axis += 1);
                lax::broadcast_in_dim(x, &shape, &axes)
            }
            _ => lax::concatenate(&[self.like(x), x.clone()], axis),
        }
    }

    /// Shifted copies of `x` with their edges wrapped or filled, added up and left lazy.
    fn stencil(&mut self, x: &Array) -> Array {
        let (x, mut total) = (summable(x), summable(&self.like(x)));
        for _ in 0..1 + self.dice.below(3) {
            let axis = self.dice.below(x.ndim());
            let length = x.shape()[axis] as isize;
            let shift = self.dice.pick(&[1, -1, 2.min(length), length / 2]);
            let mut padding = vec![(0, 0, 0); x.ndim()];
            padding[axis] = (shift, -shift, 0);
            total += match self.dice.one_in(2) {
                true => jnp::roll(&x, shift as i32, axis),
                false => lax::pad(&x, self.fitting(x.dtype(), &[]), &padding),
            };
        }
        settle(&total, x.dtype())
    }

    /// A row at a run-time index, which may be out of bounds, and `x` with another one changed.
    fn row_update(&mut self, x: &Array) -> Vec<Array> {
        let [from, to] = [(); 2].map(|()| self.fitting(I32, &[]) % (x.shape()[0] as i32 + 2));
        let mode = self.dice.pick(&[jnp::Mode::Clip, jnp::Mode::Fill]);
        let row = x.at(from).fill_value(0).mode(mode).get();
        let source = if self.dice.one_in(3) { row.clone() } else { self.like(&row) };
        let (place, update) = (x.at(to).mode(mode), self.elementwise(&source).astype(x.dtype()));
        let updated = match self.dice.below(3) {
            0 => settle(&place.add(update), x.dtype()),
            _ => place.set(update),
        };
        vec![settle(&row, x.dtype()), updated]
    }

    /// A reduction, and its operand with the result taken from it.
    fn reduction(&mut self, x: &Array) -> Vec<Array> {
        let (rank, dice) = (x.ndim(), &mut self.dice);
        let axis = if dice.one_in(2) { rank - 1 } else { dice.below(rank) };
        let is_by_index = dice.one_in(6);
        let (axes, kept): (Vec<_>, Vec<_>) =
            (0..rank).partition(|&other| other == axis || !is_by_index && dice.one_in(4));
        let result = match dice.below(6) {
            _ if is_by_index => lax::argmin(x, axis, I32),
            0 => lax::reduce_max(x, &axes),
            1 => lax::reduce_or(lax::gt(x, lax::full_like(x, 40)), &axes),
            2 if x.dtype().is_integer() => lax::reduce_xor(x, &axes),
            _ => lax::reduce_sum(summable(x), &axes),
        };
        let result = settle(&result, x.dtype());
        let rest = lax::sub(x, lax::broadcast_in_dim(&result, x.shape(), &kept));
        vec![result, settle(&rest, x.dtype())]
    }

    fn library(&mut self, x: &Array) -> Array {
        let (axis, shape) = (self.dice.below(x.ndim()), x.shape());
        let window: Vec<_> = shape.iter().map(|&n| self.dice.pick(&[1, n, n, n - n / 8])).collect();
        let is_fixed = self.dice.one_in(3);
        let start = |_| if is_fixed { Array::from(1) } else { self.fitting(I32, &[]) };
        let start: Vec<_> = shape.iter().map(start).collect();
        let result = match self.dice.below(8) {
            0 => lax::dynamic_slice(x, &start, &window),
            1 => x.get(self.fitting(I32, &[3])),
            2 => {
                let updates = summable(&self.fitting(x.dtype(), &[&[5], &shape[1..]].concat()));
                summable(x).at(self.fitting(I32, &[5])).add(updates)
            }
            3 => lax::cumsum(summable(x), axis, self.dice.one_in(2)),
            4 if x.size() < 5000 => lax::sort(std::slice::from_ref(x), axis, 1).remove(0),
            5 if shape[axis] < 5000 => {
                let other = summable(&self.fitting(x.dtype(), &[3, shape[axis]]));
                lax::dot_general(summable(x), other, (&[axis], &[1]), (&[], &[]))
            }
            _ => lax::dynamic_update_slice(x, self.fitting(x.dtype(), &window), &start),
        };
        settle(&result, x.dtype())
    }

    /// The body of a loop or a branch, with results that may be its arguments in any order.
    fn body(&self, seed: usize, arguments: &[Array], results: &[Array]) -> Vec<Array> {
        let mut dice = Dice(seed as u64);
        let values = vec![dice.pick(&self.values), dice.pick(&self.values)];
        // What comes before the arguments is the same in every step.
        let mut body = Self { dice, values, depth: self.depth + 1 }.grow(3);
        body.values.extend_from_slice(arguments);
        let mut body = body.grow(6);
        results.iter().map(|result| body.like(result)).collect()
    }

    /// A scan that multiplies its rows and its state by a fixed matrix, and totals their products.
    fn recurrence(&mut self, x: &Array) -> Vec<Array> {
        let (dtype, rank) = (self.dice.pick(&[F32, F32, F64, I32]), x.ndim());
        let (axis, steps) = (self.dice.below(rank), self.dice.below(5));
        let (side, summed) = (x.shape()[axis], without_axis(rank, axis));
        if side * side > MOST_ELEMENTS {
            return vec![];
        }
        let [weights, total] = [(); 2].map(|()| self.fitting(dtype, &[side, side]));
        let xs = self.fitting(dtype, &[&[steps], x.shape()].concat());
        let [is_left, column, reverse] = [(); 3].map(|()| self.dice.one_in(2));
        let (factors, column) = ([(); 2].map(|()| self.dice.below(3)), usize::from(column));
        let times_weights = |x: &Array| {
            let (product, place) = match is_left {
                true => (lax::dot_general(&weights, x, (&[column], &[axis]), (&[], &[])), 0),
                false => {
                    (lax::dot_general(x, &weights, (&[axis], &[column]), (&[], &[])), rank - 1)
                }
            };
            let mut order = without_axis(rank, place);
            order.insert(axis, place);
            lax::transpose(product, &order)
        };
        let options = lax::ScanOptions { reverse, ..Default::default() };
        let step = |(state, total): (Array, Array), row: Array| {
            let next = (times_weights(&state) + times_weights(&row)) % 7;
            let [a, b] = factors.map(|factor| [&state, &row, &next][factor]);
            let total = total + lax::dot_general(a, b, (&summed, &summed), (&[], &[]));
            ((next, total), state)
        };
        let (start, xs) = (settle(x, dtype) % 7, xs % 7);
        let ((state, total), states) = lax::scan_with(options, (start, total), &xs, step);
        vec![states, state, total % 47]
    }

    fn control(&mut self, x: &Array) -> Vec<Array> {
        let mut state = vec![x.clone(), self.like(x), self.recent()];
        state.truncate(1 + self.dice.below(3));
        let (seed, steps) = (self.dice.below(1 << 30), self.dice.below(4));
        let count = lax::bitwise_and(self.fitting(I32, &[]), 3);
        match self.dice.below(3) {
            0 => lax::switch(count, 2, |branch| self.body(seed + branch, &state, &state)),
            1 => lax::fori_loop(0, count, state, |_, state| self.body(seed, &state, &state)),
            _ => {
                let xs = self.fitting(x.dtype(), &[&[steps], x.shape()].concat());
                let options =
                    lax::ScanOptions { reverse: self.dice.one_in(2), ..Default::default() };
                let (state, ys) = lax::scan_with(options, state, &xs, |state, row| {
                    let arguments = [&state[..], &[row]].concat();
                    let mut results = self.body(seed, &arguments, &arguments);
                    let y = results.pop().unwrap();
                    (results, y)
                });
                [state, vec![ys]].concat()
            }
        }
    }
}

/// Widens a 16-bit float, whose sums are not exact.
fn summable(x: &Array) -> Array {
    if matches!(x.dtype(), F16 | BF16) { lax::convert_element_type(x, F32) } else { x.clone() }
}

fn without_axis(rank: usize, axis: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != axis).collect()
}

fn trace(seed: u64, values: Vec<Array>) -> Vec<Array> {
    let mut program = Program { dice: Dice(!seed), values, depth: 0 }.grow(24);
    let (last, earlier) = (program.recent(), program.dice.below(4));
    (0..earlier).map(|_| program.dice.pick(&program.values)).chain([last]).collect()
}

#[jit]
fn random_program(seed: u64, arguments: Vec<Array>) -> Vec<Array> {
    trace(seed, arguments)
}

/// Arguments that nobody else holds.
fn arguments(seed: u64, lengths: &[usize], sizes: Range<usize>) -> Vec<Array> {
    let mut dice = Dice(seed);
    let first = any_type(&mut dice, lengths, sizes);
    let argument = |number| {
        let ty = if number == 0 || dice.one_in(2) {
            first.clone()
        } else {
            any_type(&mut dice, &SHORT, 0..5000)
        };
        let elements: Vec<_> = (0..ty.size()).map(|_| dice.below(60) as i32 - 10).collect();
        Array::from_slice(&elements, ty.shape()).unwrap().astype(ty.dtype())
    };
    (0..1 + seed % 3).map(argument).collect()
}

fn compare(programs: u64, lengths: &[usize], sizes: Range<usize>) {
    let first = (setting("JAX_TEST_SEED", 0) << 40) + (sizes.start << 20) as u64;
    for seed in first..first + setting("JAX_TEST_PROGRAMS", programs) {
        println!("program {seed}");
        let on = |device: &Device| {
            with_default_device(device, || arguments(seed, lengths, sizes.clone()))
        };
        let run = |device: &Device, arguments| {
            with_default_device(device, || random_program(seed, arguments))
        };
        let assert_same = |actual: Vec<Array>, expected: &[Array]| {
            actual.iter().zip(expected).for_each(|(a, b)| assert_arrays_close(a, b, 0.0));
        };
        let (expected, kept) = (run(&xla_under_test(), on(&xla_under_test())), on(&engine()));
        assert_same(run(&engine(), on(&engine())), &expected);
        assert_same(run(&engine(), kept.clone()), &expected);
        assert_same(kept, &on(&engine()));
    }
}

#[test]
fn small_programs_agree_with_xla() {
    compare(40, &SHORT, 0..5000);
}

#[test]
fn programs_with_seams_and_windows_agree_with_xla() {
    compare(24, &MEDIUM, 2000..20_000);
}

#[test]
fn programs_with_tiles_agree_with_xla() {
    compare(12, &LONG, 20_000..150_000);
}
