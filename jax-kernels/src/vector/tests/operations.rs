//! Each operation, on each type of element.

use super::*;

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
/// The width of the floats depends on the dividends.
#[test]
fn quotients_are_exact_next_to_multiples() {
    for (element, shift) in [I32, U32].into_iter().flat_map(|e| [0, 6, 7, 8, 9].map(|s| (e, s))) {
        let scrambled = |n: i128| integer(element, wrap(element, n * 0x9e37_79b9));
        let cases = (1..20_000).flat_map(|n| {
            let divisor = scrambled(n) >> (n % 33);
            let dividend = scrambled(n * n) >> shift;
            let multiple = dividend - dividend.checked_rem(divisor).unwrap_or(0);
            let dividends = [multiple - 1, multiple, multiple + 1, dividend];
            dividends.map(|dividend| [dividend, divisor])
        });
        let cases = cases.map(|case| case.map(|x| wrap(element, x)));
        let inputs = [0, 1].map(|i| (element, cases.clone().map(|case| case[i]).collect()));
        let quotient = |[a, b]: [u64; 2]| integer(element, a).checked_div(integer(element, b));
        let expected: Vec<_> =
            cases.map(|case| wrap(element, quotient(case).unwrap_or(-1))).collect();
        for level in Level::supported() {
            let kind = TermKind::Binary(Binary::Div, [0, 1]);
            assert!(map(level, &inputs, element, kind) == expected, "{element:?} at {level:?}");
        }
    }
}

fn pairs_of_samples(element: ElementType) -> Vec<[u64; 2]> {
    let numbers = samples(element);
    numbers.iter().flat_map(|&a| numbers.iter().map(move |&b| [a, b])).collect()
}

/// The same bits are divided as signed and as unsigned numbers, which must not share a quotient.
#[test]
fn quotients_and_remainders_in_one_nest() {
    for (signed, unsigned) in [(I8, U8), (I32, U32)] {
        let pairs = pairs_of_samples(signed);
        let mut nest = Nest { extents: [pairs.len()][..].into(), ..Nest::default() };
        let loads = [0, 1].map(|buffer| nest.push(signed, TermKind::Load(access(buffer, 0, &[1]))));
        let mut expected =
            [0, 1].map(|i| (signed, pairs.iter().map(|pair| pair[i]).collect())).to_vec();
        for (element, operation) in
            [signed, unsigned].into_iter().flat_map(|e| [(e, Binary::Rem), (e, Binary::Div)])
        {
            let operands = loads.map(|load| nest.push(element, TermKind::Convert(load)));
            let term = nest.push(element, TermKind::Binary(operation, operands));
            nest.sinks.push(Sink::new(term, access(expected.len(), 0, &[1])));
            let result = |pair: &[u64; 2]| match pair.map(|x| integer(element, x)) {
                [a, b] if operation == Binary::Div => wrap(element, a.checked_div(b).unwrap_or(-1)),
                [a, b] => wrap(element, a.checked_rem(b).unwrap_or(a)),
            };
            expected.push((element, pairs.iter().map(result).collect::<Vec<_>>()));
        }
        for level in Level::supported() {
            let mut arrays = expected.clone();
            arrays[2..].iter_mut().for_each(|(_, values)| values.fill(99));
            run(&nest, level, &mut arrays);
            assert!(arrays == expected, "{signed:?} at {level:?}");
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

#[test]
fn a_constant_limit_keeps_nan_and_orders_zeros() {
    let minimum = |a: f64, b: f64| -maximum(-a, -b);
    for (element, level) in FLOATS.into_iter().flat_map(|x| Level::supported().map(move |y| (x, y)))
    {
        let values = samples(element);
        for (&limit, operands) in values.iter().flat_map(|x| [(x, [0, 1]), (x, [1, 0])]) {
            for (extreme, expect) in
                [(Binary::Max, maximum as fn(_, _) -> _), (Binary::Min, minimum)]
            {
                let mut nest = Nest { extents: [values.len()][..].into(), ..Nest::default() };
                nest.push(element, TermKind::Load(access(0, 0, &[1])));
                nest.push(element, TermKind::Constant(limit));
                let term = nest.push(element, TermKind::Binary(extreme, operands));
                nest.sinks.push(Sink::new(term, access(1, 0, &[1])));
                let mut arrays = [(element, values.clone()), (element, values.clone())];
                run(&nest, level, &mut arrays);
                for (&x, &actual) in values.iter().zip(&arrays[1].1) {
                    let [x, limit, actual] = [x, limit, actual].map(|bits| float(element, bits));
                    let [actual, expected] = [actual, expect(x, limit)].map(|x| x.to_string());
                    assert_eq!(actual, expected, "{extreme:?} of {x} and {limit} at {level:?}");
                }
            }
        }
    }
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

/// Two results each choose between long chains, which share work and have a choice of their own.
#[test]
fn a_side_that_no_lane_takes_spoils_nothing() {
    let chain = |x: u64| (0..30).fold(x, |x, _| x.wrapping_mul(x) ^ 5);
    // Runs of each pair of conditions, and then single exceptions.
    let flags = (0..4000)
        .map(|i: u64| if i < 2000 { i / 300 % 4 } else { (i / 500 % 4) ^ u64::from(i % 211 == 5) });
    let values = Vec::from_iter(flags.zip(0..).map(|(flags, i)| 4 * i + flags));
    for (element, level) in
        [U32, U64].into_iter().flat_map(|x| Level::supported().map(move |y| (x, y)))
    {
        let mut nest = Nest { extents: [values.len()][..].into(), ..Nest::default() };
        let input = nest.push(U32, TermKind::Load(access(0, 0, &[1])));
        let [outer, inner] = [1, 2].map(|bit| {
            let bit = nest.push(U32, TermKind::Constant(bit));
            let masked = nest.push(U32, TermKind::Binary(Binary::And, [input, bit]));
            nest.push(Bool, TermKind::Convert(masked))
        });
        let (x, five) = (
            nest.push(element, TermKind::Convert(input)),
            nest.push(element, TermKind::Constant(5)),
        );
        let push_chain = |nest: &mut Nest, x| {
            (0..30).fold(x, |x, _| {
                let square = nest.push(element, TermKind::Binary(Binary::Mul, [x, x]));
                nest.push(element, TermKind::Binary(Binary::Xor, [square, five]))
            })
        };
        let common = nest.push(element, TermKind::Binary(Binary::Add, [x, five]));
        let [shared, other] = [common, x].map(|x| push_chain(&mut nest, x));
        let mixed = nest.push(element, TermKind::Binary(Binary::Add, [shared, x]));
        let deep = push_chain(&mut nest, mixed);
        let nested = nest.push(element, TermKind::Select([inner, shared, deep]));
        for (buffer, sides) in [(1, [nested, other]), (2, [shared, common])] {
            let term = nest.push(element, TermKind::Select([outer, sides[0], sides[1]]));
            nest.sinks.push(Sink::new(term, access(buffer, 0, &[1])));
        }
        let mut arrays = [U32, element, element].map(|element| (element, values.clone()));
        run(&nest, level, &mut arrays);
        for (i, &x) in values.iter().enumerate() {
            let shared = chain(x + 5);
            let expected = match x % 4 {
                1 => [chain(shared.wrapping_add(x)), shared],
                3 => [shared; 2],
                _ => [chain(x), x + 5],
            };
            let expected = expected.map(|x| wrap(element, x.into()));
            assert_eq!([arrays[1].1[i], arrays[2].1[i]], expected, "{element:?} {i} at {level:?}");
        }
    }
}

/// A division copies its divisor to a slot, and a lookup must never meet a stale distance.
#[test]
fn what_follows_a_jump_uses_nothing_that_it_passed() {
    let values = Vec::from_iter(1..1500);
    for level in Level::supported() {
        let mut nest = Nest { extents: [values.len()][..].into(), ..Nest::default() };
        let x = nest.push(U64, TermKind::Load(access(0, 0, &[1])));
        let [start, seven] = [700, 7].map(|bits| nest.push(U64, TermKind::Constant(bits)));
        let is_late = nest.push(Bool, TermKind::Compare(Comparison::Gt, [x, start]));
        let large =
            (0..20).fold(x, |sum, _| nest.push(U64, TermKind::Binary(Binary::Add, [sum, x])));
        let quotient = nest.push(U64, TermKind::Binary(Binary::Div, [large, x]));
        let distance = nest.push(I32, TermKind::Convert(quotient));
        let found = nest.push(U64, TermKind::Lookup(access(0, 0, &[0]), distance));
        let sides =
            [quotient, found].map(|side| nest.push(U64, TermKind::Select([is_late, side, seven])));
        for (buffer, side) in (1..).zip(sides) {
            let term = nest.push(U64, TermKind::Binary(Binary::Add, [side, x]));
            nest.sinks.push(Sink::new(term, access(buffer, 0, &[1])));
        }
        let mut arrays = [(); 3].map(|()| (U64, values.clone()));
        run(&nest, level, &mut arrays);
        for (buffer, late) in [(1, 21), (2, values[21])] {
            let expected = values.iter().map(|&x| x + if x > 700 { late } else { 7 });
            assert_eq!(arrays[buffer].1, Vec::from_iter(expected), "{level:?}");
        }
    }
}

/// The condition is a test of the integers themselves, or of bytes.
#[test]
fn a_step_is_taken_only_where_it_is_selected() {
    let steps = [(Binary::Add, 1), (Binary::Sub, -1)];
    for (element, (operation, sign)) in INTEGERS.into_iter().flat_map(|e| steps.map(|s| (e, s))) {
        for tested in [element, I8] {
            let (starts, lengths): (Vec<_>, Vec<_>) =
                pairs_of_samples(element).into_iter().map(|[a, b]| (a, b)).unzip();
            let mut nest = Nest { extents: [starts.len()][..].into(), ..Nest::default() };
            let loads =
                [0, 1].map(|buffer| nest.push(element, TermKind::Load(access(buffer, 0, &[1]))));
            let sides = loads.map(|load| nest.push(tested, TermKind::Convert(load)));
            let is_less = nest.push(Bool, TermKind::Compare(Comparison::Lt, sides));
            let moved = nest.push(element, TermKind::Binary(operation, loads));
            let term = nest.push(element, TermKind::Select([is_less, moved, loads[0]]));
            nest.sinks.push(Sink::new(term, access(2, 0, &[1])));
            let expected = starts.iter().zip(&lengths).map(|(&start, &length)| {
                let is_less = integer(tested, wrap(tested, start.into()))
                    < integer(tested, wrap(tested, length.into()));
                wrap(element, i128::from(start) + i128::from(is_less) * sign * i128::from(length))
            });
            let expected: Vec<_> = expected.collect();
            for level in Level::supported() {
                let mut arrays =
                    [&starts, &lengths, &lengths].map(|values| (element, values.clone()));
                run(&nest, level, &mut arrays);
                assert!(arrays[2].1 == expected, "{operation:?} of {element:?} at {level:?}");
            }
        }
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
