use jax_kernels::ElementType::{self, F32, F64};
use jax_kernels::{ContractionLayout, Depthwise};

use crate::support::{Buffer, Random, View, assert_same};

fn check(random: &mut Random, element: ElementType, [rows, depth]: [&[usize]; 2], groups: usize) {
    let (size, terms) = (element.size(), depth.iter().product::<usize>());
    // Views of whole rows of groups.
    let left = View::random(random, &[rows, depth].concat(), true);
    let right = View::random(random, &[terms], true);
    let mut lhs = random.small_numbers(element, left.extent * groups);
    let mut rhs = random.small_numbers(element, right.extent * groups);

    let count = rows.iter().product::<usize>() * groups;
    let (mut actual, mut expected) = (Buffer::new(count * size), Buffer::new(count * size));
    for (row, places) in left.indices().chunks(terms).enumerate() {
        for group in 0..groups {
            let at = |x: &Buffer, place: usize| x.get(element, place * groups + group);
            let pairs = places.iter().zip(right.indices());
            let sum = pairs.map(|(&x, y)| at(&lhs, x) * at(&rhs, y)).sum();
            expected.set(element, row * groups + group, sum);
        }
    }

    let strides = |view: &View, rest: &[isize]| {
        [&Vec::from_iter(view.strides.iter().map(|stride| stride * groups as isize)), rest].concat()
    };
    let (lhs_strides, rhs_strides) = (&strides(&left, &[1]), &strides(&right, &[1, 0]));
    let layout = ContractionLayout { rows, depth, groups, columns: 1, lhs_strides, rhs_strides };
    let (lhs, rhs) = (lhs.at(left.origin * groups * size), rhs.at(right.origin * groups * size));
    // SAFETY: each buffer holds its view.
    unsafe { Depthwise::new(element, &layout).run(lhs, rhs, actual.at(0)) };
    assert_same(element, count, &actual, &expected, &layout);
}

#[test]
fn small_views() {
    let random = &mut Random(1);
    for _ in 0..300 {
        let (rows, depth) = (random.shape(3, &[1, 2, 3, 4, 7]), random.shape(3, &[1, 2, 3]));
        let (element, groups) = (random.pick(&[F32, F64]), random.pick(&[8, 9, 16, 19, 33]));
        check(random, element, [&rows, &depth], groups);
    }
}

#[test]
fn rows_that_threads_share() {
    for element in [F32, F64] {
        check(&mut Random(2), element, [&[3, 19, 21], &[3, 3]], 35);
    }
}
