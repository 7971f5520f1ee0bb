//! Programs against plain Rust, at every level that the processor has.

use half::{bf16, f16};

use super::*;
use crate::ElementType::{self, *};
use crate::Level;

const INTEGERS: [ElementType; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: [ElementType; 4] = [F16, BF16, F32, F64];

/// An array whose elements are bits, extended with zeros.
type Array = (ElementType, Vec<u64>);

fn access(buffer: usize, offset: isize, strides: &[isize]) -> Access {
    Access { buffer, offset, strides: strides.into() }
}

fn run(nest: &Nest, level: Level, arrays: &mut [Array]) {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Line(#[expect(unused, reason = "only the program reads it")] [u8; 64]);

    let to_bytes = |(element, values): &Array| -> Vec<u8> {
        values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size())).collect()
    };
    let mut buffers: Vec<_> = arrays.iter().map(to_bytes).collect();
    let starts: Vec<_> = buffers.iter_mut().map(Vec::as_mut_ptr).collect();
    let program = Program::compile(nest, level);
    let mut scratch = vec![Line([0xa5; 64]); program.scratch_bytes() / 64];
    let start = |stream: &Stream| stream.buffer.map_or(std::ptr::null_mut(), |id| starts[id]);
    // SAFETY: each test's accesses stay inside its arrays.
    unsafe { program.run(scratch.as_mut_ptr().cast(), program.streams().iter().map(start)) };
    for ((element, values), bytes) in arrays.iter_mut().zip(&buffers) {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        *values = bytes.chunks(element.size()).map(word).collect();
    }
}

/// Applies one term, whose operands are the terms 0, 1, ..., to whole arrays.
pub(crate) fn map(level: Level, inputs: &[Array], result: ElementType, kind: TermKind) -> Vec<u64> {
    let length = inputs[0].1.len();
    let mut nest = Nest { extents: [length][..].into(), ..Nest::default() };
    for (buffer, input) in inputs.iter().enumerate() {
        nest.push(input.0, TermKind::Load(access(buffer, 0, &[1])));
    }
    let term = nest.push(result, kind);
    nest.sinks.push(Sink::new(term, access(inputs.len(), 0, &[1])));
    let mut arrays = [inputs, &[(result, vec![0; length])]].concat();
    run(&nest, level, &mut arrays);
    arrays.pop().unwrap().1
}

/// What the scalar form of a term gives, if it has one.
pub(crate) fn call_scalar_form(
    level: Level,
    element: ElementType,
    kind: &TermKind,
    x: &[u64],
) -> Option<u64> {
    let address = match kind {
        TermKind::Unary(function, _) => function.scalar_form(element, level)?,
        TermKind::Binary(function, _) => function.scalar_form(element, level)?,
        _ => return None,
    };
    macro_rules! call {
        ($float:ident: $($x:ident),+) => {{
            // SAFETY: this is the signature that `scalar_form` documents, at a supported level.
            let function = unsafe {
                std::mem::transmute::<*const (), extern "C" fn($($x: $float),+) -> $float>(address)
            };
            function($($float::from_bits($x as _)),+).to_bits()
        }};
    }
    Some(match (element, x) {
        (F32, &[x]) => call!(f32: x).into(),
        (F32, &[x, y]) => call!(f32: x, y).into(),
        (_, &[x]) => call!(f64: x),
        (_, &[x, y]) => call!(f64: x, y),
        _ => return None,
    })
}

fn wrap(element: ElementType, value: i128) -> u64 {
    value as u64 & u64::MAX >> (64 - 8 * element.size())
}

fn integer(element: ElementType, bits: u64) -> i128 {
    let padding = 128 - 8 * element.size();
    if element.is_signed_integer() { i128::from(bits) << padding >> padding } else { bits.into() }
}

pub(crate) fn round(element: ElementType, value: f64) -> u64 {
    match element {
        F16 => f16::from_f64(value).to_bits().into(),
        BF16 => bf16::from_f64(value).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

pub(crate) fn float(element: ElementType, bits: u64) -> f64 {
    match element {
        F16 => f16::from_bits(bits as u16).into(),
        BF16 => bf16::from_bits(bits as u16).into(),
        F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn samples(element: ElementType) -> Vec<u64> {
    if element == Bool {
        return vec![0, 1];
    } else if element.is_float() {
        let magnitudes = [0.0, 1e-40, 3e-6, 0.5, 1.0, 1.5, 2.5, 7.3, 200.0, 65519.0, 3e9, 1e19];
        let magnitudes = magnitudes.into_iter().chain([f64::INFINITY, f64::NAN]);
        return magnitudes.flat_map(|x| [x, -x]).map(|x| round(element, x)).collect();
    }
    let width = 8 * element.size() as i128;
    let magnitudes = [0, 1, 2, 7, 100, 0x1234_5678_9abc, width - 1, width, 1 << (width - 1)];
    magnitudes.into_iter().flat_map(|x| [x, -x, x - 1]).map(|x| wrap(element, x)).collect()
}

/// Checks an operation on every combination of samples.
fn check(
    operands: &[ElementType],
    result: ElementType,
    kind: TermKind,
    expect: impl Fn(&[u64]) -> u64,
) {
    let mut cases = vec![vec![]];
    for &element in operands {
        let extend = |case: &Vec<u64>| {
            samples(element).into_iter().map(|x| [case, &[x][..]].concat()).collect::<Vec<_>>()
        };
        cases = cases.iter().flat_map(extend).collect();
    }
    let column = |(i, &element)| (element, cases.iter().map(|case: &Vec<u64>| case[i]).collect());
    let inputs: Vec<Array> = operands.iter().enumerate().map(column).collect();
    let is_nan = |bits| result.is_float() && float(result, bits).is_nan();
    for level in Level::supported() {
        for (case, actual) in cases.iter().zip(map(level, &inputs, result, kind.clone())) {
            let expected = expect(case);
            assert!(
                actual == expected || is_nan(actual) && is_nan(expected),
                "{kind:?} of {operands:?} {case:x?} to {result:?} at {level:?}: {actual:x}, not {expected:x}"
            );
        }
    }
}

#[test]
fn integer_operations_wrap() {
    for element in INTEGERS {
        let width = 8 * element.size() as u32;
        let bits = |x| wrap(element, x);
        let unary = |operation, expect: &dyn Fn(i128) -> i128| {
            let kind = TermKind::Unary(operation, 0);
            check(&[element], element, kind, |x| bits(expect(integer(element, x[0]))));
        };
        unary(Unary::Neg, &|x| -x);
        unary(Unary::Abs, &i128::abs);
        unary(Unary::Sign, &i128::signum);
        unary(Unary::Not, &|x| !x);
        unary(Unary::PopCount, &|x| bits(x).count_ones().into());
        unary(Unary::Clz, &|x| (bits(x).leading_zeros() + width - 64).into());
        let binary = |operation, expect: &dyn Fn(i128, i128) -> i128| {
            check(&[element; 2], element, TermKind::Binary(operation, [0, 1]), |x| {
                bits(expect(integer(element, x[0]), integer(element, x[1])))
            });
        };
        let count = |x| bits(x).min(64);
        binary(Binary::Add, &|a, b| a + b);
        binary(Binary::Sub, &|a, b| a - b);
        binary(Binary::Mul, &i128::wrapping_mul);
        binary(Binary::Div, &|a, b| a.checked_div(b).unwrap_or(-1));
        binary(Binary::Rem, &|a, b| a.checked_rem(b).unwrap_or(a));
        binary(Binary::Max, &i128::max);
        binary(Binary::Min, &i128::min);
        binary(Binary::And, &|a, b| a & b);
        binary(Binary::Or, &|a, b| a | b);
        binary(Binary::Xor, &|a, b| a ^ b);
        binary(Binary::ShiftLeft, &|a, b| a << count(b));
        binary(Binary::ShiftRightLogical, &|a, b| i128::from(bits(a)) >> count(b));
        binary(Binary::ShiftRightArithmetic, &|a, b| {
            a << (128 - width) >> (128 - width) >> count(b)
        });
    }
}

/// Quotients go through floats, which are most likely to err next to a multiple of the divisor.
#[test]
fn quotients_are_exact_next_to_multiples() {
    for element in [I32, U32] {
        let scrambled = |n: i128| integer(element, wrap(element, n * 0x9e37_79b9));
        let cases = (1..20_000).flat_map(|n| {
            let divisor = (scrambled(n) >> (n % 32)) | 1;
            let multiple = scrambled(n * n) / divisor * divisor;
            [-1, 0, 1].map(|step| [multiple + step, divisor].map(|x| wrap(element, x)))
        });
        let inputs = [0, 1].map(|i| (element, cases.clone().map(|case| case[i]).collect()));
        let quotient = |[a, b]: [u64; 2]| wrap(element, integer(element, a) / integer(element, b));
        let expected: Vec<_> = cases.map(quotient).collect();
        for level in Level::supported() {
            let kind = TermKind::Binary(Binary::Div, [0, 1]);
            assert!(map(level, &inputs, element, kind) == expected, "{element:?} at {level:?}");
        }
    }
}

fn maximum(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::max_by(a, b, f64::total_cmp) }
}

#[test]
fn float_operations_round_once() {
    for element in FLOATS {
        let unary = |operation, expect: fn(f64) -> f64| {
            let kind = TermKind::Unary(operation, 0);
            check(&[element], element, kind, |x| round(element, expect(float(element, x[0]))));
        };
        unary(Unary::Neg, |x| -x);
        unary(Unary::Abs, f64::abs);
        unary(Unary::Sign, |x| if x == 0.0 { x } else { x.signum() });
        unary(Unary::Floor, f64::floor);
        unary(Unary::Ceil, f64::ceil);
        unary(Unary::Round, f64::round);
        unary(Unary::RoundEven, f64::round_ties_even);
        unary(Unary::Sqrt, f64::sqrt);
        let is_finite = TermKind::Unary(Unary::IsFinite, 0);
        check(&[element], Bool, is_finite, |x| float(element, x[0]).is_finite().into());
        let binary = |operation, expect: fn(f64, f64) -> f64| {
            check(&[element; 2], element, TermKind::Binary(operation, [0, 1]), |x| {
                round(element, expect(float(element, x[0]), float(element, x[1])))
            });
        };
        binary(Binary::Add, |a, b| a + b);
        binary(Binary::Sub, |a, b| a - b);
        binary(Binary::Mul, |a, b| a * b);
        binary(Binary::Div, |a, b| a / b);
        binary(Binary::Rem, |a, b| a % b);
        binary(Binary::Max, maximum);
        binary(Binary::Min, |a, b| -maximum(-a, -b));
    }
}

fn all_elements() -> impl Iterator<Item = ElementType> {
    INTEGERS.into_iter().chain(FLOATS).chain([Bool])
}

#[test]
fn comparisons_and_selection() {
    use std::cmp::Ordering::*;
    for element in all_elements() {
        let order = |x: &[u64]| match element.is_float() {
            true => float(element, x[0]).partial_cmp(&float(element, x[1])),
            false => Some(integer(element, x[0]).cmp(&integer(element, x[1]))),
        };
        for (comparison, accepted) in [
            (Comparison::Eq, &[Some(Equal)][..]),
            (Comparison::Ne, &[Some(Less), Some(Greater), None]),
            (Comparison::Lt, &[Some(Less)]),
            (Comparison::Le, &[Some(Less), Some(Equal)]),
            (Comparison::Gt, &[Some(Greater)]),
            (Comparison::Ge, &[Some(Greater), Some(Equal)]),
        ] {
            let kind = TermKind::Compare(comparison, [0, 1]);
            check(&[element; 2], Bool, kind, |x| accepted.contains(&order(x)).into());
        }
        check(&[Bool, element, element], element, TermKind::Select([0, 1, 2]), |x| {
            x[2 - x[0] as usize]
        });
    }
}

#[test]
fn conversions_are_those_of_as() {
    for (from, to) in all_elements().flat_map(|from| all_elements().map(move |to| (from, to))) {
        let bound = |reduction: Reduction| integer(to, reduction.identity(to));
        check(&[from], to, TermKind::Convert(0), |x| {
            let real = if from.is_float() { float(from, x[0]) } else { integer(from, x[0]) as f64 };
            match to {
                Bool => (real != 0.0).into(),
                F16 | BF16 | F32 | F64 => round(to, real),
                _ if from.is_float() => {
                    wrap(to, (real as i128).clamp(bound(Reduction::Max), bound(Reduction::Min)))
                }
                _ => wrap(to, integer(from, x[0])),
            }
        });
        if from.size() == to.size() && from != Bool && to != Bool {
            check(&[from], to, TermKind::Bitcast(0), |x| x[0]);
        }
    }
}

#[test]
fn every_half_survives_and_ties_round_to_even() {
    let all: Vec<u64> = (0..1 << 16).collect();
    let midpoints = (0..1 << 20).map(|high| high << 12);
    let singles: Vec<u64> = midpoints.step_by(7).flat_map(|x| [x, x | 1]).collect();
    for level in Level::supported() {
        for element in [F16, BF16] {
            assert_eq!(map(level, &[(element, all.clone())], U16, TermKind::Bitcast(0)), all);
            let rounded = map(level, &[(F32, singles.clone())], element, TermKind::Convert(0));
            for (&single, half) in singles.iter().zip(rounded) {
                let x = f32::from_bits(single as u32);
                let expected = if element == F16 {
                    f16::from_f32(x).to_f64()
                } else {
                    bf16::from_f32(x).to_f64()
                };
                let actual = float(element, half);
                assert!(actual.to_bits() == expected.to_bits() || actual.is_nan() && x.is_nan());
            }
        }
    }
}

#[test]
fn threefry_gives_the_published_vector() {
    let inputs = [0x1319_8a2e, 0x0370_7344, 0x243f_6a88, 0x85a3_08d3].map(|x| (U32, vec![x; 150]));
    for level in Level::supported() {
        for (word, expected) in [0xc492_3a9c, 0x483d_f7a0].into_iter().enumerate() {
            let kind = TermKind::Threefry(word, [0, 1, 2, 3]);
            assert_eq!(map(level, &inputs, U32, kind), [expected; 150]);
        }
    }
}

/// Reduces `x[k, j, i] + j` over each set of the axes `i`, `j` and `k`.
#[test]
fn reductions_over_any_axes() {
    let shapes = [
        [1, 1, 1],
        [2, 3, 5],
        [1, 7, 16],
        [33, 2, 4],
        [3, 40, 33],
        [2, 1, 300],
        [130, 3, 2],
        [10, 300, 1],
        [16, 19, 3],
        [64, 5, 2],
        [3, 2, 70],
    ];
    let kinds = [
        (F32, Reduction::Sum),
        (F32, Reduction::Max),
        (F64, Reduction::Sum),
        (I8, Reduction::Min),
        (U64, Reduction::Xor),
        (I32, Reduction::Product),
    ];
    for level in Level::supported() {
        for (extents, (element, reduction)) in
            shapes.into_iter().flat_map(|s| kinds.map(|k| (s, k)))
        {
            (0..8).for_each(|reduced| check_reduction(level, extents, reduced, element, reduction));
        }
    }
}

fn check_reduction(
    level: Level,
    extents: [usize; 3],
    reduced: u8,
    element: ElementType,
    reduction: Reduction,
) {
    let bits =
        |x: i128| if element.is_float() { round(element, x as f64) } else { wrap(element, x) };
    let [rows, columns, _] = extents.map(|extent| extent as isize);
    let points: usize = extents.iter().product();
    let value = |position: isize| (position * 37 % 41) as i128;
    let (mut strides, mut results) = ([0; 3], 1);
    for axis in (0..3).rev().filter(|axis| reduced >> axis & 1 == 0) {
        strides[axis] = results;
        results *= extents[axis] as isize;
    }
    let mut nest = Nest { extents: extents[..].into(), ..Nest::default() };
    let x = nest.push(element, TermKind::Load(access(0, 0, &[1, rows, rows * columns])));
    let j = nest.push(I32, TermKind::Index(access(0, 0, &[0, 1, 0])));
    let j = nest.push(element, TermKind::Convert(j));
    let term = nest.push(element, TermKind::Binary(Binary::Add, [x, j]));
    nest.sinks.push(Sink { reduction: Some(reduction), ..Sink::new(term, access(1, 0, &strides)) });
    let input = (0..points as isize).map(|position| bits(value(position))).collect();
    let mut arrays = [(element, input), (element, vec![0; results as usize])];
    run(&nest, level, &mut arrays);

    let mut expected = vec![None; results as usize];
    for position in 0..points as isize {
        let [i, j, k] = [position % rows, position / rows % columns, position / rows / columns];
        let x = value(position) + j as i128;
        let x = if element.is_float() { x } else { integer(element, bits(x)) };
        let total = &mut expected[(i * strides[0] + j * strides[1] + k * strides[2]) as usize];
        *total = Some(total.map_or(x, |total: i128| match reduction {
            Reduction::Sum => total + x,
            Reduction::Max => total.max(x),
            Reduction::Min => total.min(x),
            Reduction::Xor => total ^ x,
            _ => total.wrapping_mul(x),
        }));
    }
    let expected: Vec<_> = expected.into_iter().flatten().map(bits).collect();
    assert_eq!(
        arrays[1].1, expected,
        "{reduction:?} of {element:?} {extents:?} over {reduced:03b} at {level:?}"
    );
}

#[test]
fn a_long_sum_does_not_drift() {
    let mut nest = Nest { extents: [3_000_000][..].into(), ..Nest::default() };
    let term = nest.push(F32, TermKind::Constant(round(F32, 0.3)));
    nest.sinks
        .push(Sink { reduction: Some(Reduction::Sum), ..Sink::new(term, access(0, 0, &[0])) });
    for level in Level::supported() {
        let mut total = [(F32, vec![0])];
        run(&nest, level, &mut total);
        assert!((float(F32, total[0].1[0]) / 900_000.036 - 1.0).abs() < 2e-7);
    }
}

/// `(a, b) = (b + 300, a)` by 300 additions, in place, and not past the end.
#[test]
fn a_long_program_swaps_in_place() {
    for (level, length) in Level::supported().flat_map(|level| (1..=270).map(move |n| (level, n))) {
        let mut nest = Nest { extents: [length][..].into(), ..Nest::default() };
        let [a, b] = [0, 1].map(|buffer| nest.push(U32, TermKind::Load(access(buffer, 0, &[1]))));
        let one = nest.push(U32, TermKind::Constant(1));
        let sum =
            (0..300).fold(b, |sum, _| nest.push(U32, TermKind::Binary(Binary::Add, [sum, one])));
        for (buffer, term) in [sum, a].into_iter().enumerate() {
            nest.sinks.push(Sink {
                overwrites: Some(buffer),
                ..Sink::new(term, access(buffer, 0, &[1]))
            });
        }
        let counting = |start: u64| (U32, (start..).take(length).chain([7; 130]).collect());
        let mut arrays = [counting(0), counting(1000)];
        run(&nest, level, &mut arrays);
        assert_eq!(arrays, [counting(1300), counting(0)], "{length} at {level:?}");
    }
}

#[test]
fn strided_lanes_leave_the_gaps_alone() {
    let strides = [-9, -8, -3, -2, -1, 1, 2, 3, 4, 5, 7, 8];
    for (element, length) in [(U32, 288), (U32, 131), (U64, 144), (U64, 70), (U16, 151), (I8, 145)]
    {
        for (from, to) in strides.into_iter().flat_map(|from| strides.map(|to| (from, to))) {
            let last = length as isize - 1;
            let view = |buffer, stride: isize| access(buffer, (-stride * last).max(0), &[stride]);
            let numbers = |stride: isize| {
                (0..=stride.abs() * last)
                    .map(|n| wrap(element, n as i128 * 0x1_0000_0003))
                    .collect()
            };
            let (source, target) = (view(0, from), view(1, to));
            let arrays: [Array; 2] = [(element, numbers(from)), (element, numbers(to))];
            let mut expected = arrays.clone();
            for i in 0..=last {
                let value = arrays[0].1[(source.offset + i * from) as usize];
                expected[1].1[(target.offset + i * to) as usize] = wrap(element, (!value).into());
            }
            let mut nest = Nest { extents: [length][..].into(), ..Nest::default() };
            let load = nest.push(element, TermKind::Load(source));
            let term = nest.push(element, TermKind::Unary(Unary::Not, load));
            nest.sinks.push(Sink::new(term, target));
            for level in Level::supported() {
                let mut actual = arrays.clone();
                run(&nest, level, &mut actual);
                assert!(actual == expected, "{element:?} from {from} to {to} at {level:?}");
            }
        }
    }
}

#[test]
fn columns_of_long_rows_are_summed() {
    for (element, uncached) in [(U32, vec![]), (U32, vec![0]), (F32, vec![]), (U16, vec![])] {
        let (rows, columns) = (67, 1100);
        let bits = |x: usize| if element == F32 { round(F32, x as f64) } else { x as u64 };
        let numbers: Vec<_> = (0..rows * columns).map(|n| n * n % 911).collect();
        let sum = |column: usize| bits(numbers[column..].iter().step_by(columns).sum());
        let mut nest = Nest { extents: [rows, columns][..].into(), uncached, ..Nest::default() };
        let term = nest.push(element, TermKind::Load(access(0, 0, &[columns as isize, 1])));
        let sink = Sink::new(term, access(1, 0, &[0, 1]));
        nest.sinks.push(Sink { reduction: Some(Reduction::Sum), ..sink });
        for level in Level::supported() {
            let values = numbers.iter().copied().map(bits).collect();
            let mut arrays = [(element, values), (element, vec![0; columns])];
            run(&nest, level, &mut arrays);
            assert_eq!(arrays[1].1, (0..columns).map(sum).collect::<Vec<u64>>());
        }
    }
}

/// Rows with gaps between them, through lanes that are wider than the elements.
#[test]
fn narrow_rows_leave_the_gaps_alone() {
    let widths = [(U8, U32), (U16, U32), (I16, I32), (U8, U64), (U16, U64), (U32, U64), (I32, I64)];
    for (element, lane) in widths {
        for columns in [1, 2, 7, 16, 17, 63, 64, 65, 130] {
            let (rows, pitch) = (5, columns + 2);
            let mut nest = Nest { extents: [rows, columns][..].into(), ..Nest::default() };
            let view = |buffer| access(buffer, 0, &[pitch as isize, 1]);
            let load = nest.push(element, TermKind::Load(view(0)));
            let wide = nest.push(lane, TermKind::Convert(load));
            let two = nest.push(lane, TermKind::Constant(2));
            let half = nest.push(lane, TermKind::Binary(Binary::Div, [wide, two]));
            let term = nest.push(element, TermKind::Convert(half));
            nest.sinks.push(Sink::new(term, view(1)));
            let numbers = (0..rows * pitch - 2).map(|n| wrap(element, n as i128 * 0x9e37_79b9));
            let halved = |(n, x)| match n % pitch < columns {
                true => wrap(element, integer(element, x) / 2),
                false => x,
            };
            let expected: Vec<_> = numbers.clone().enumerate().map(halved).collect();
            for level in Level::supported() {
                let mut arrays = [0, 1].map(|_| (element, numbers.clone().collect()));
                run(&nest, level, &mut arrays);
                assert_eq!(arrays[1].1, expected, "{columns} of {element:?} at {level:?}");
            }
        }
    }
}

#[test]
fn lookups_reach_both_ways_from_their_origin() {
    for (element, count) in all_elements().flat_map(|element| [1, 9, 200].map(|n| (element, n))) {
        let table = samples(element);
        let places: Vec<_> = (0..count).map(|n| n * 7 % table.len()).collect();
        let distances = places.iter().map(|&place| wrap(I32, place as i128 - 1));
        let mut nest = Nest { extents: [count][..].into(), ..Nest::default() };
        let distance = nest.push(I32, TermKind::Load(access(0, 0, &[1])));
        let term = nest.push(element, TermKind::Lookup(access(1, 1, &[0]), distance));
        nest.sinks.push(Sink::new(term, access(2, 0, &[1])));
        for level in Level::supported() {
            let distances = (I32, distances.clone().collect());
            let mut arrays = [distances, (element, table.clone()), (element, vec![0; count])];
            run(&nest, level, &mut arrays);
            assert!(arrays[2].1.iter().eq(places.iter().map(|&place| &table[place])));
        }
    }
}

/// A hair above or below the middle of two 16-bit floats, which rounding to `f32` first would lose.
#[test]
fn a_double_is_rounded_to_a_half_once() {
    for (element, infinity) in [(F16, 0x7c00), (BF16, 0x7f80)] {
        let lower: Vec<u64> = (0..300).chain((300..infinity - 1).step_by(37)).collect();
        let middle = |bits| (float(element, bits) + float(element, bits + 1)) / 2.0;
        let doubles = lower.iter().flat_map(|&bits| [-1, 1].map(|hair| (bits, hair)));
        let doubles = doubles.map(|(bits, hair)| middle(bits).to_bits().wrapping_add_signed(hair));
        let expected: Vec<_> = lower.iter().flat_map(|&bits| [bits, bits + 1]).collect();
        for level in Level::supported() {
            let doubles = [(F64, doubles.clone().collect())];
            assert!(map(level, &doubles, element, TermKind::Convert(0)) == expected, "{element:?}");
        }
    }
}
