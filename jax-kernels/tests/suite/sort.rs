use std::cmp::Ordering;

use jax_kernels::{ElementType, Sort, TopK};

use crate::support::{Buffer, ELEMENTS, Random};

/// Any bits, or else few values so that there are ties, with zeros and NaNs of both signs.
fn operand(random: &mut Random, element: ElementType, count: usize) -> Buffer {
    if element != ElementType::Bool && random.below(2) == 0 {
        return random.bytes(count * element.size());
    }
    let mut buffer = random.small_numbers(element, count);
    for _ in 0..if element.is_float() { count / 4 } else { 0 } {
        let special = random.pick(&[-0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
        buffer.set(element, random.below(count), special);
    }
    buffer
}

fn compare(element: ElementType, key: &Buffer, a: usize, b: usize) -> Ordering {
    let (x, y) = (key.get(element, a), key.get(element, b));
    match element {
        ElementType::U64 => key.bits(8, a).cmp(&key.bits(8, b)),
        ElementType::I64 => (key.bits(8, a) as i64).cmp(&(key.bits(8, b) as i64)),
        _ => x.partial_cmp(&y).unwrap_or(x.is_nan().cmp(&y.is_nan())),
    }
}

fn check(random: &mut Random, elements: &[ElementType], keys: usize, [rows, length]: [usize; 2]) {
    let mut operands: Vec<_> =
        elements.iter().map(|&element| operand(random, element, rows * length)).collect();
    let mut order: Vec<_> = (0..rows * length).collect();
    for row in order.chunks_mut(length.max(1)) {
        row.sort_by(|&a, &b| {
            (0..keys).fold(Ordering::Equal, |order, key| {
                order.then(compare(elements[key], &operands[key], a, b))
            })
        });
    }
    let plan = Sort::new(elements, keys, [rows, length]);
    let mut results: Vec<_> =
        elements.iter().map(|element| Buffer::new(rows * length * element.size())).collect();
    let mut scratch = Buffer::new(plan.scratch_bytes());
    let sources: Vec<_> = operands.iter_mut().map(|operand| operand.at(0).cast_const()).collect();
    let targets: Vec<_> = results.iter_mut().map(|result| result.at(0)).collect();
    // SAFETY: the arrays and the scratch are as planned.
    unsafe { plan.run(&sources, &targets, scratch.at(0)) };
    for ((element, operand), actual) in elements.iter().zip(&operands).zip(results) {
        let mut expected = Buffer::new(rows * length * element.size());
        order
            .iter()
            .enumerate()
            .for_each(|(to, &from)| expected.copy(element.size(), to, operand, from));
        assert!(actual == expected, "{elements:?} by {keys} keys, {rows} rows of {length}");
    }
    assert!(scratch.is_untouched_from(plan.scratch_bytes()));
}

#[test]
fn one_operand_of_every_type() {
    let random = &mut Random(1);
    for element in ELEMENTS {
        for length in [0, 1, 2, 7, 16, 17, 33, 64, 65, 129, 255, 256, 257, 1500] {
            for rows in [0, 1, 1, 3] {
                check(random, &[element], 1, [rows, length]);
            }
        }
    }
}

#[test]
fn several_keys_and_payloads() {
    let random = &mut Random(2);
    for _ in 0..300 {
        let elements: Vec<_> = (0..2 + random.below(3)).map(|_| random.pick(&ELEMENTS)).collect();
        let (keys, shape) = (
            random.below(elements.len() + 1),
            [1 + random.below(2), random.pick(&[1, 5, 40, 300, 1100])],
        );
        check(random, &elements, keys, shape);
    }
}

#[test]
fn long_rows() {
    let random = &mut Random(3);
    for _ in 0..4 {
        check(random, &[ElementType::F32], 1, [1, 40_000]);
        check(random, &[ElementType::F64, ElementType::I32], 1, [1, 40_000]);
    }
}

#[test]
fn patterns_that_mislead_a_pivot() {
    let length = 20_000u32;
    let patterns: [fn(u32) -> u32; 6] = [
        |i| i,
        |i| !i,
        |_| u32::MAX,
        |i| i.abs_diff(10_000),
        |i| 1 << (i % 32),
        |i| if i % 157 == 0 { i } else { !0 - i % 3 },
    ];
    for pattern in patterns {
        let (mut values, mut actual): (Vec<_>, _) =
            ((0..length).map(pattern).collect(), vec![0u32; length as usize]);
        let plan = Sort::new(&[ElementType::U32], 1, [1, values.len()]);
        let mut scratch = Buffer::new(plan.scratch_bytes());
        // SAFETY: the arrays and the scratch are as planned.
        unsafe {
            plan.run(&[values.as_ptr().cast()], &[actual.as_mut_ptr().cast()], scratch.at(0))
        };
        values.sort();
        assert!(actual == values);
    }
}

#[test]
fn top_k_is_the_start_of_a_stable_descending_sort() {
    let random = &mut Random(4);
    for _ in 0..500 {
        let (length, spread) = (random.pick(&[1, 3, 8, 9, 70, 300]), random.pick(&[1, 5, 1000]));
        let k = random.pick(&[1, 2, 3, 8, 9, 40]).min(length);
        let row: Vec<_> = (0..length).map(|_| i32::MIN + random.below(spread) as i32).collect();
        let mut expected: Vec<_> = (0..length as i32).collect();
        expected.sort_by_key(|&position| std::cmp::Reverse(row[position as usize]));
        let plan = TopK::new(ElementType::I32, k, [1, length]);
        let (mut actual, mut scratch) = (vec![0i32; k], Buffer::new(plan.scratch_bytes()));
        // SAFETY: the arrays and the scratch are as planned.
        unsafe { plan.run(row.as_ptr().cast(), actual.as_mut_ptr().cast(), scratch.at(0)) };
        assert_eq!(actual, expected[..k], "{row:?}");
    }
}
