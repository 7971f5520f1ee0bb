use jax_kernels::{ElementType, ElementType::*, Matmul, MatmulLayout, pool};

use crate::support::{Buffer, Random, View, assert_same};

fn check(random: &mut Random, element: ElementType, batch: &[usize], [m, k, n]: [usize; 3]) {
    let views = [([m, k], true), ([k, n], true), ([m, n], false)]
        .map(|(matrix, broadcasts)| View::random(random, &[batch, &matrix].concat(), broadcasts));
    let [mut lhs, mut rhs, mut actual] =
        views.each_ref().map(|view| random.small_numbers(element, view.extent));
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
        let before = if layout.accumulate { expected.get(element, index) } else { 0.0 };
        expected.set(element, index, before + sum);
    }
    let plan = Matmul::new(element, &layout);
    let mut scratch = Buffer::new(plan.scratch_bytes());
    let [a, b, c] = views.each_ref().map(|view| view.origin * element.size());
    // SAFETY: each buffer holds its view, and the scratch is as planned.
    unsafe { plan.run(lhs.at(a), rhs.at(b), actual.at(c), scratch.at(0)) };
    assert_same(element, views[2].extent, &actual, &expected, &layout);
    assert!(scratch.is_untouched_from(plan.scratch_bytes()), "{layout:?}");
}

#[test]
fn sizes_around_every_tile() {
    let random = &mut Random(1);
    let lengths =
        [0, 1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 15, 16, 17, 25, 31, 32, 33, 48, 63, 64, 65, 70];
    for _ in 0..3000 {
        let element =
            random.pick(&[F32, F32, F32, F32, F64, F64, F64, Bool, I8, U16, I32, I32, I64]);
        let (batch, sizes) =
            (random.shape(2, &[0, 1, 1, 2, 2, 3]), [(); 3].map(|()| random.pick(&lengths)));
        check(random, element, &batch, sizes);
    }
}

#[test]
fn products_of_several_blocks() {
    let random = &mut Random(2);
    let cases: [(&[usize], _); 13] = [
        (&[], [101, 530, 70]),
        (&[], [56, 510, 300]),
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
    for (batch, sizes) in cases {
        for element in [F32, F32, F32, F32, F64, F64, I32, I32, I64] {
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
