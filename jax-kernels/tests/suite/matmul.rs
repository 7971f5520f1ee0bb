use jax_kernels::{ElementType, ElementType::*, Matmul, MatmulLayout, pool};

use crate::support::{Buffer, Random, View, assert_same};

fn check(random: &mut Random, element: ElementType, batch: &[usize], [m, k, n]: [usize; 3]) {
    let views = [([m, k], true), ([k, n], true), ([m, n], false)]
        .map(|(matrix, broadcasts)| View::random(random, &[batch, &matrix].concat(), broadcasts));
    let result = if element == BF16 { F32 } else { element };
    let elements = [element, element, result];
    let [mut lhs, mut rhs, mut actual] =
        [0, 1, 2].map(|array| random.small_numbers(elements[array], views[array].extent));
    if element == BF16 {
        // The second of a pair must not come from beyond the end of an odd sum, even times zero.
        for operand in [&mut lhs, &mut rhs].into_iter().zip(&views) {
            fill_gaps_with_nan(element, operand);
        }
    }
    let layout = MatmulLayout {
        batch,
        m,
        k,
        n,
        lhs_strides: &views[0].strides,
        rhs_strides: &views[1].strides,
        result_strides: &views[2].strides,
        accumulate: random.below(4) == 0,
    };
    let values = |view: &View, buffer: &Buffer| -> Vec<f64> {
        view.indices().into_iter().map(|index| buffer.get(element, index)).collect()
    };
    let (a, b, mut expected) = (values(&views[0], &lhs), values(&views[1], &rhs), actual.clone());
    for (position, index) in views[2].indices().into_iter().enumerate() {
        let (matrix, row, column) = (position / (m * n), position / n, position % n);
        let sum: f64 =
            (0..k).map(|step| a[row * k + step] * b[(matrix * k + step) * n + column]).sum();
        let before = if layout.accumulate { expected.get(result, index) } else { 0.0 };
        expected.set(result, index, before + sum);
    }
    let plan = Matmul::new(element, &layout);
    let mut scratch = Buffer::new(plan.scratch_bytes());
    let [a, b, c] = [0, 1, 2].map(|array| views[array].origin * elements[array].size());
    // SAFETY: each buffer holds its view, and the scratch is as planned.
    unsafe { plan.run(lhs.at(a), rhs.at(b), actual.at(c), scratch.at(0)) };
    assert_same(result, views[2].extent, &actual, &expected, &layout);
    assert!(scratch.is_untouched_from(plan.scratch_bytes()), "{layout:?}");
}

fn fill_gaps_with_nan(element: ElementType, (buffer, view): (&mut Buffer, &View)) {
    let mut is_gap = vec![true; view.extent + 1];
    view.indices().into_iter().for_each(|index| is_gap[index] = false);
    (0..=view.extent).filter(|&i| is_gap[i]).for_each(|i| buffer.set(element, i, f64::NAN));
}

/// `BF16` where the processor multiplies it, and otherwise what it is multiplied as.
fn narrowest_float() -> ElementType {
    if Matmul::prefers_bf16([1000; 3]) { BF16 } else { F32 }
}

#[test]
fn sizes_around_every_tile() {
    let random = &mut Random(1);
    let lengths =
        [0, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 15, 16, 17, 25, 31, 32, 33, 48, 63, 64, 65, 70];
    let narrow = narrowest_float();
    for _ in 0..3500 {
        let element = random.pick(&[
            narrow, narrow, F32, F32, F32, F32, F64, F64, F64, Bool, I8, U16, I32, I32, I64,
        ]);
        let (batch, sizes) =
            (random.shape(2, &[0, 1, 1, 2, 2, 3]), [(); 3].map(|()| random.pick(&lengths)));
        check(random, element, &batch, sizes);
    }
}

#[test]
fn products_of_several_blocks() {
    let random = &mut Random(2);
    let cases: [(&[usize], _); 14] = [
        (&[], [101, 530, 70]),
        (&[], [56, 510, 300]),
        (&[], [53, 1031, 67]),
        (&[3], [55, 40, 130]),
        (&[], [1, 301, 700]),
        (&[2], [1, 21, 4200]),
        (&[], [700, 301, 1]),
        (&[], [3, 9000, 2]),
        (&[], [1, 200_003, 1]),
        (&[], [7, 5001, 33]),
        (&[], [3, 803, 400]),
        (&[], [300, 1, 200]),
        (&[900], [6, 6, 6]),
        (&[40, 9], [8, 3, 17]),
    ];
    let narrow = narrowest_float();
    for (batch, sizes) in cases {
        for element in [narrow, narrow, narrow, F32, F32, F32, F32, F64, F64, I32, I32, I64] {
            check(random, element, batch, sizes);
        }
    }
}

#[test]
fn rounding_does_not_depend_on_the_threads() {
    let (random, before) = (&mut Random(3), pool::threads());
    for [m, k, n] in [[70, 600, 200], [1, 900, 900], [900, 900, 1], [12, 1000, 128]] {
        let mut operand =
            |count| -> Vec<f32> { (0..count).map(|_| random.below(999) as f32 / 7.0).collect() };
        let (lhs, rhs) = (operand(m * k), operand(k * n));
        let results = [1, 2, 7].map(|threads| {
            pool::set_threads(threads);
            let (lhs_strides, rhs_strides) = (&[k as isize, 1], &[n as isize, 1]);
            let layout = MatmulLayout {
                batch: &[],
                m,
                k,
                n,
                lhs_strides,
                rhs_strides,
                result_strides: rhs_strides,
                accumulate: false,
            };
            let plan = Matmul::new(F32, &layout);
            let (mut result, mut scratch) =
                (Buffer::new(4 * m * n), Buffer::new(plan.scratch_bytes()));
            // SAFETY: the arrays and the scratch are as planned.
            unsafe {
                plan.run(lhs.as_ptr().cast(), rhs.as_ptr().cast(), result.at(0), scratch.at(0))
            };
            result
        });
        assert!(results[0] == results[1] && results[0] == results[2], "{m} x {k} x {n}");
    }
    pool::set_threads(before);
}

#[test]
fn an_empty_batch_of_huge_matrices_needs_nothing() {
    let (huge, strides) = (usize::MAX / 4, &[1, 1, 7]);
    let layout = MatmulLayout {
        batch: &[0],
        m: huge,
        k: huge,
        n: huge,
        lhs_strides: strides,
        rhs_strides: strides,
        result_strides: strides,
        accumulate: false,
    };
    assert_eq!(Matmul::new(F32, &layout).scratch_bytes(), 0);
}
