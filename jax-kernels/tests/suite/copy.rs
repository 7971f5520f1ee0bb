use jax_kernels::StridedCopy;

use crate::support::{Random, View};

fn check(random: &mut Random, size: usize, shape: &[usize]) {
    let (from, to) = (View::random(random, shape, true), View::random(random, shape, false));
    let (mut source, mut actual) =
        (random.bytes(from.extent * size), random.bytes(to.extent * size));
    let mut expected = actual.clone();
    for (from, to) in from.indices().into_iter().zip(to.indices()) {
        expected.copy(size, to, &source, from);
    }
    let plan = StridedCopy::new(size, shape, &from.strides, &to.strides);
    // SAFETY: each buffer holds its view.
    unsafe { plan.run(source.at(from.origin * size), actual.at(to.origin * size)) };
    assert!(actual == expected, "{size} bytes from {from:?} to {to:?}");
}

#[test]
fn small_views() {
    let random = &mut Random(1);
    for _ in 0..2000 {
        let size = random.pick(&[1, 2, 3, 4, 4, 8, 8, 16]);
        let shape = match random.below(3) {
            0 => random.shape(5, &[1, 2, 3, 4]),
            _ => random.shape(2, &[0, 1, 3, 4, 7, 8, 9, 15, 16, 17, 32, 33, 65]),
        };
        check(random, size, &shape);
    }
}

#[test]
fn views_of_several_blocks() {
    let random = &mut Random(2);
    for shape in [&[20_000][..], &[150, 210], &[3, 70, 130], &[6000, 3], &[2, 9000], &[900, 5, 7]] {
        for size in [1, 1, 2, 2, 4, 4, 4, 8, 8, 16] {
            check(random, size, shape);
        }
    }
}

#[test]
fn a_row_at_each_distance_within_a_page() {
    let start = Vec::from_iter((0..12_000).map(|i| (i % 251) as u8));
    for (distance, length) in (4090..4230).zip([257, 384, 3001].into_iter().cycle()) {
        let (mut actual, mut expected) = (start.clone(), start.clone());
        expected.copy_within(..length, distance);
        let first = actual.as_mut_ptr();
        // SAFETY: both rows are in the buffer, and they do not overlap.
        unsafe { StridedCopy::new(1, &[length], &[1], &[1]).run(first, first.add(distance)) };
        assert!(actual == expected, "{length} bytes by {distance}");
    }
}

#[test]
fn reversed_rows_of_each_length() {
    for (size, length) in (1..140).chain([17_000]).flat_map(|n| [1, 2, 4, 8].map(|size| (size, n)))
    {
        let row = length * size;
        let source = Vec::from_iter((0..3 * row).map(|i| (i % 251) as u8));
        let elements = source.chunks(row).flat_map(|row| row.chunks(size).rev());
        let mut actual = vec![0; source.len()];
        let pitch = length as isize;
        let plan = StridedCopy::new(size, &[3, length], &[pitch, -1], &[pitch, 1]);
        // SAFETY: each buffer has three rows, and the source's view starts at the end of its first.
        unsafe { plan.run(source.as_ptr().add(row - size), actual.as_mut_ptr()) };
        assert!(actual.iter().eq(elements.flatten()), "{length} elements of {size} bytes");
    }
}
