use jax_kernels::{Accumulate, Accumulate::*, Cumulative, ElementType, ElementType::*};

use crate::support::{Buffer, ELEMENTS, Random, assert_same, extreme};

fn check(random: &mut Random, element: ElementType, accumulate: Accumulate, shape: [usize; 3]) {
    let ([outer, length, inner], count) = (shape, shape.iter().product());
    let mut source = random.small_numbers(element, count);
    if element.is_float() && count > 0 && random.below(3) == 0 {
        source.set(element, random.below(count), f64::NAN);
    }
    let (reverse, mut expected) = (random.below(2) == 0, Buffer::new(count * element.size()));
    for line in 0..outer * inner {
        let mut total = None;
        for step in 0..length {
            let step = if reverse { length - 1 - step } else { step };
            let index = (line / inner * length + step) * inner + line % inner;
            let value = source.get(element, index);
            let next = total.map_or(value, |total| match accumulate {
                Sum => total + value,
                Product => total * value,
                Max => extreme(f64::max, total, value),
                Min => extreme(f64::min, total, value),
            });
            expected.set(element, index, next);
            total = Some(if element.is_float() { next } else { expected.get(element, index) });
        }
    }
    let plan = Cumulative::new(element, accumulate, shape, reverse);
    let mut actual = Buffer::new(count * element.size());
    // SAFETY: both buffers have `count` elements.
    unsafe {
        plan.run(source.at(0), actual.at(0));
        let in_place = source.at(0);
        plan.run(in_place, in_place);
    }
    assert_same(element, count, &actual, &expected, &(accumulate, shape, reverse));
    assert_same(element, count, &source, &expected, &(accumulate, shape, "in place"));
}

#[test]
fn every_type_and_operation() {
    let random = &mut Random(1);
    for element in ELEMENTS {
        for accumulate in [Sum, Product, Max, Min] {
            for shape in
                [[0, 3, 2], [2, 0, 1], [2, 3, 0], [1, 1, 1], [3, 9, 1], [2, 7, 5], [2, 2, 2049]]
            {
                check(random, element, accumulate, shape);
                check(random, element, accumulate, shape);
            }
        }
    }
}

#[test]
fn long_sums() {
    let random = &mut Random(2);
    for length in (7..70).chain([5000, 100_003]) {
        for (element, outer, inner) in
            [(F32, 9, 1), (F32, 1, 1), (F32, 3, 3), (F16, 1, 1), (BF16, 1, 2)]
        {
            check(random, element, Sum, [outer, length, inner]);
        }
    }
}

#[test]
fn a_million_tenths_add_up() {
    for inner in [1, 2] {
        let mut values = vec![0.1f32; inner << 20];
        let pointer = values.as_mut_ptr().cast();
        // SAFETY: `values` has the planned shape.
        unsafe { Cumulative::new(F32, Sum, [1, 1 << 20, inner], false).run(pointer, pointer) };
        assert_eq!(values.last(), Some(&(0.1 * 1_048_576.0)));
    }
}
