//! The inner loops. Each is a [`Kernel`], with the safety conditions of [`Tile::run`].

use fearless_simd::SimdBase;

use super::factor::Factor;
use super::tile::{Kernel, Operands, Tile};
use super::{LHS, OUT, RHS};
use crate::lanes::{Isa, load, load_first, prefetch, store, store_first, vectorized};
use crate::number::Number;
use crate::strided::Axis;

/// The rows in a full broadcast tile, whose sums take three quarters of the registers.
pub(super) const ROWS: usize = 6;
pub(super) const DOT_ROWS: usize = 64;
pub(super) const INTEGER_COLUMNS: usize = 32;

pub(super) fn broadcast_for<S: Isa, T: Factor>(rows: usize, columns: usize) -> Kernel {
    let lanes = T::Vector::<S>::LEN;
    macro_rules! with_vectors {
        ($vectors:literal) => {
            match rows {
                1 => broadcast::<S, T, 1, $vectors, false>,
                2 => broadcast::<S, T, 2, $vectors, false>,
                _ if const { T::ROWS == 3 } => broadcast::<S, T, 3, $vectors, false>,
                3 => broadcast::<S, T, 3, $vectors, false>,
                4 => broadcast::<S, T, 4, $vectors, false>,
                5 => broadcast::<S, T, 5, $vectors, false>,
                _ if const { $vectors == S::REGISTERS / 8 } && columns == $vectors * lanes => {
                    broadcast::<S, T, ROWS, $vectors, true>
                }
                _ => broadcast::<S, T, ROWS, $vectors, false>,
            }
        };
    }
    match columns.div_ceil(lanes) {
        4 if const { S::REGISTERS == 32 } => with_vectors!(4),
        3 if const { S::REGISTERS == 32 } => with_vectors!(3),
        2 => with_vectors!(2),
        _ => with_vectors!(1),
    }
}

/// A tile of `R` rows and `V` vectors, the last of which is partial unless `FULL`.
unsafe fn broadcast<S: Isa, T: Factor, const R: usize, const V: usize, const FULL: bool>(
    tile: &Tile,
    first: &Operands,
    repeat: &Axis<3>,
) {
    // SAFETY: `for_isa!` chose `S`, and every access is within the caller's tile.
    unsafe {
        vectorized!(simd = S => {
            let Tile { rows, depth, columns, accumulate, lookahead, .. } = *tile;
            let (lanes, bytes) = (T::Vector::<S>::LEN, size_of::<T::Vector<S>>());
            let last = if FULL { lanes } else { columns.length - (V - 1) * lanes };
            let zeros = [[T::Vector::<S>::splat(simd, T::Lane::default()); V]; R];
            let next = [depth.strides[LHS], depth.strides[RHS], 0].map(|stride| stride * T::STEPS as isize);
            let mut start = *first;
            for _ in 0..repeat.length {
                let place = |row: usize| start.out.offset(row as isize * rows.strides[OUT]);
                if depth.length >= 64 {
                    for row in 0..R {
                        (0..V).for_each(|vector| prefetch(place(row).wrapping_add(vector * bytes)));
                    }
                }
                let (mut sums, mut at, mut steps) = (zeros, start, depth.length / T::STEPS);
                macro_rules! step {
                    ($sums:expr, $steps:expr) => {{
                        if const { V == S::REGISTERS / 8 } && lookahead != 0 {
                            for line in 0..(V * bytes).div_ceil(64) {
                                prefetch(at.rhs.wrapping_offset(lookahead).wrapping_add(64 * line));
                            }
                        }
                        let factors = load_row::<S, T::Vector<S>, V>(simd, at.rhs, last);
                        for (row, sums) in $sums.iter_mut().enumerate() {
                            let element = read_lane::<T>(at.lhs.offset(row as isize * rows.strides[LHS]), $steps);
                            let element = T::Vector::<S>::splat(simd, element);
                            for vector in 0..V {
                                sums[vector] = T::mul_add::<S>(element, factors[vector], sums[vector]);
                            }
                        }
                    }};
                }
                // One row has too few sums to hide the latency of an addition, so it keeps more.
                if const { R == 1 } && steps >= 8 {
                    let mut chains = [zeros; 4];
                    while steps >= 4 {
                        for chain in &mut chains {
                            step!(chain, T::STEPS);
                            at = at.offset(next);
                        }
                        steps -= 4;
                    }
                    for (vector, sum) in sums[0].iter_mut().enumerate() {
                        *sum = (chains[0][0][vector] + chains[1][0][vector]) + (chains[2][0][vector] + chains[3][0][vector]);
                    }
                }
                for _ in 0..steps {
                    step!(sums, T::STEPS);
                    at = at.offset(next);
                }
                if const { T::STEPS == 2 } && depth.length % 2 == 1 {
                    step!(sums, 1);
                }
                if accumulate {
                    for (row, sums) in sums.iter_mut().enumerate() {
                        let before = load_row::<S, T::Vector<S>, V>(simd, place(row), last);
                        for vector in 0..V {
                            sums[vector] += before[vector];
                        }
                    }
                }
                for (row, sums) in sums.iter().enumerate() {
                    for (vector, &sum) in sums[..V - 1].iter().enumerate() {
                        store(sum, place(row).add(vector * bytes));
                    }
                    store_first(sums[V - 1], place(row).add((V - 1) * bytes), last);
                }
                start = start.offset(repeat.strides);
            }
        })
    }
}

/// Reads the first `steps` of a lane, and clears the rest.
#[inline(always)]
unsafe fn read_lane<T: Factor>(from: *const u8, steps: usize) -> T::Lane {
    let mut lane = T::Lane::default();
    let bytes = size_of::<T::Lane>() / T::STEPS * steps;
    // SAFETY: the caller has that many steps, and any bits are a number.
    unsafe { from.copy_to_nonoverlapping((&raw mut lane).cast(), bytes) };
    lane
}

/// Reads `COUNT` vectors, of which the last has only `last` lanes.
#[inline(always)]
unsafe fn load_row<S: Isa, V: SimdBase<S>, const COUNT: usize>(
    simd: S,
    from: *const u8,
    last: usize,
) -> [V; COUNT] {
    // SAFETY: the caller has that many elements.
    unsafe {
        let mut row = [load_first(simd, from.add((COUNT - 1) * size_of::<V>()), last); COUNT];
        for (index, vector) in row[..COUNT - 1].iter_mut().enumerate() {
            *vector = load(simd, from.add(index * size_of::<V>()));
        }
        row
    }
}

/// A tile of one long row, to which eight rows of `rhs` are added at a time.
pub(super) unsafe fn sweep<S: Isa, T: Factor>(tile: &Tile, first: &Operands, repeat: &Axis<3>) {
    // SAFETY: `for_isa!` chose `S`, and every access is within the caller's tile.
    unsafe {
        vectorized!(simd = S => {
            let Tile { depth, columns, accumulate, .. } = *tile;
            // Rows an eighth apart make eight long streams of memory rather than many short ones.
            let groups = depth.length / 8;
            let apart = depth.advance([0; 3], groups);
            for step in 0..repeat.length {
                let start = first.offset(repeat.advance([0; 3], step));
                let row = |index| start.offset(depth.advance([0; 3], index));
                if !accumulate {
                    start.out.write_bytes(0, columns.length * size_of::<T::Lane>());
                }
                for group in 0..groups {
                    add_rows::<S, T, 8>(simd, row(group), apart, columns.length);
                }
                for index in 8 * groups..depth.length {
                    add_rows::<S, T, 1>(simd, row(index), apart, columns.length);
                }
            }
        })
    }
}

/// Adds to `out` the multiples of `COUNT` rows of `rhs`.
#[inline(always)]
unsafe fn add_rows<S: Isa, T: Factor, const COUNT: usize>(
    simd: S,
    mut at: Operands,
    apart: [isize; 3],
    columns: usize,
) {
    let (lanes, bytes) = (T::Vector::<S>::LEN, size_of::<T::Vector<S>>());
    let (out, mut rows) =
        (at.out, [(T::Vector::<S>::splat(simd, T::Lane::default()), at.rhs); COUNT]);
    // SAFETY: the caller has `COUNT` elements of `lhs`, and `columns` in `out` and in each row.
    unsafe {
        for row in &mut rows {
            *row = (T::Vector::<S>::splat(simd, at.lhs.cast::<T::Lane>().read()), at.rhs);
            at = at.offset(apart);
        }
        macro_rules! step {
            ($vector:expr, $count:expr) => {{
                let (offset, mut sum) =
                    ($vector * bytes, T::Vector::<S>::splat(simd, T::Lane::default()));
                for (factor, row) in rows {
                    sum = T::mul_add::<S>(factor, load_first(simd, row.add(offset), $count), sum);
                }
                store_first(
                    sum + load_first::<S, T::Vector<S>>(simd, out.add(offset), $count),
                    out.add(offset),
                    $count,
                );
            }};
        }
        for vector in 0..columns / lanes {
            step!(vector, lanes);
        }
        step!(columns / lanes, columns % lanes);
    }
}

/// The columns in a full dot tile.
pub(super) const fn dot_columns(lanes: usize) -> usize {
    if lanes >= 8 { 4 } else { 2 }
}

pub(super) fn dot_for<S: Isa, T: Factor>(_rows: usize, columns: usize) -> Kernel {
    match columns {
        1 => dot::<S, T, 1>,
        _ if const { dot_columns(T::Vector::<S>::LEN) == 4 } => dot::<S, T, 4>,
        _ => dot::<S, T, 2>,
    }
}

/// A tile of up to `C` columns, where both operands are contiguous along the depth.
unsafe fn dot<S: Isa, T: Factor, const C: usize>(tile: &Tile, first: &Operands, repeat: &Axis<3>) {
    // SAFETY: `for_isa!` chose `S`, and every access is within the caller's tile.
    unsafe {
        vectorized!(simd = S => {
            let Tile { rows, depth, columns, accumulate, .. } = *tile;
            let (lanes, size) = (T::Vector::<S>::LEN, size_of::<T::Lane>());
            for step in 0..repeat.length {
                let start = first.offset(repeat.advance([0; 3], step));
                let mut row = 0;
                while row < rows.length {
                    let at = start.offset(rows.advance([0; 3], row));
                    let mut count = (lanes / C).min(rows.length - row);
                    let mut sums: T::Vector<S> = if C == 1 && 3 * count < lanes {
                        count = 1;
                        T::Vector::<S>::splat(simd, dot_row::<S, T>(simd, at, depth.length))
                    } else {
                        dot_block::<S, T, C>(simd, at, rows.with_length(count), columns, depth.length)
                    };
                    row += count;
                    if C == 1 && rows.strides[OUT] == size as isize {
                        if accumulate {
                            sums += load_first::<S, T::Vector<S>>(simd, at.out, count);
                        }
                        store_first(sums, at.out, count);
                        continue;
                    }
                    for (lane, &sum) in sums.as_slice().iter().enumerate() {
                        if lane / C < count && lane % C < columns.length {
                            let place = at.offset(columns.advance(rows.advance([0; 3], lane / C), lane % C)).out.cast::<T::Lane>();
                            place.write(if accumulate { place.read().plus(sum) } else { sum });
                        }
                    }
                }
            }
        })
    }
}

/// The products of `lanes / C` rows with `C` columns, one in each lane, in row-major order.
#[inline(always)]
unsafe fn dot_block<S: Isa, T: Factor, const C: usize>(
    simd: S,
    at: Operands,
    rows: Axis<3>,
    columns: Axis<3>,
    depth: usize,
) -> T::Vector<S> {
    let (lanes, bytes) = (T::Vector::<S>::LEN, size_of::<T::Vector<S>>());
    let zero = T::Vector::<S>::splat(simd, T::Lane::default());
    let mut sums = [zero; 16];
    let (whole, rest) = (depth / lanes, depth % lanes);
    // More than eight rows at once would evict each other from the cache.
    let group = (lanes / C).min(8);
    // SAFETY: spare lanes repeat the last row or column, and each has `depth` elements.
    unsafe {
        let row =
            |index: usize| at.lhs.offset(index.min(rows.length - 1) as isize * rows.strides[LHS]);
        let column = |index: usize| {
            at.rhs.offset(index.min(columns.length - 1) as isize * columns.strides[RHS])
        };
        macro_rules! step {
            ($first:expr, $vector:expr, $count:expr) => {{
                let (offset, mut factors) = ($vector * bytes, [zero; C]);
                for (index, factor) in factors.iter_mut().enumerate() {
                    *factor = load_first(simd, column(index).add(offset), $count);
                }
                for index in $first..$first + group {
                    let elements = load_first(simd, row(index).add(offset), $count);
                    for (sum, factor) in sums[index * C..][..C].iter_mut().zip(factors) {
                        *sum = T::mul_add::<S>(elements, factor, *sum);
                    }
                }
            }};
        }
        macro_rules! accumulate {
            ($first:expr) => {{
                for vector in 0..whole {
                    step!($first, vector, lanes);
                }
                if rest != 0 {
                    step!($first, whole, rest);
                }
            }};
        }
        accumulate!(0);
        if lanes / C > group && rows.length > group {
            accumulate!(group);
        }
    }
    // Each round adds neighbouring lanes and packs two vectors into one.
    for round in 1..lanes.ilog2() + 1 {
        for index in 0..lanes / 2 {
            if index < lanes >> round {
                let (even, odd) = sums[2 * index].deinterleave(sums[2 * index + 1]);
                sums[index] = even + odd;
            }
        }
    }
    sums[0]
}

#[inline(always)]
unsafe fn dot_row<S: Isa, T: Factor>(simd: S, mut at: Operands, mut depth: usize) -> T::Lane {
    let (lanes, bytes) = (T::Vector::<S>::LEN, size_of::<T::Vector<S>>());
    let mut sums = [T::Vector::<S>::splat(simd, T::Lane::default()); 4];
    let next = [bytes as isize, bytes as isize, 0];
    // SAFETY: `depth` counts the elements that are left in both operands.
    unsafe {
        while depth >= 4 * lanes {
            for sum in &mut sums {
                *sum = T::mul_add::<S>(load(simd, at.lhs), load(simd, at.rhs), *sum);
                at = at.offset(next);
            }
            depth -= 4 * lanes;
        }
        let mut sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
        while depth != 0 {
            let count = depth.min(lanes);
            let factor = load_first(simd, at.lhs, count);
            sum = T::mul_add::<S>(factor, load_first(simd, at.rhs, count), sum);
            (at, depth) = (at.offset(next), depth - count);
        }
        sum.reduce_sum()
    }
}

/// A broadcast tile of narrow integers in plain loops, which the compiler vectorises along the columns.
pub(super) unsafe fn integer<T: Number>(tile: &Tile, first: &Operands, repeat: &Axis<3>) {
    let Tile { rows, depth, columns, accumulate, .. } = *tile;
    let compute_row = |start: Operands, columns: usize| {
        let mut sums = [T::default(); INTEGER_COLUMNS];
        // SAFETY: every access is within one row of the caller's tile.
        unsafe {
            for step in 0..depth.length {
                let at = start.offset(depth.advance([0; 3], step));
                let element = at.lhs.cast::<T>().read();
                for (column, sum) in sums[..columns].iter_mut().enumerate() {
                    *sum = sum.plus(element.times(at.rhs.cast::<T>().add(column).read()));
                }
            }
            for (column, &sum) in sums[..columns].iter().enumerate() {
                let place = start.out.cast::<T>().add(column);
                place.write(if accumulate { place.read().plus(sum) } else { sum });
            }
        }
    };
    for step in 0..repeat.length {
        for row in 0..rows.length {
            let start = first.offset(rows.advance(repeat.advance([0; 3], step), row));
            // A constant width keeps the sums in registers.
            match columns.length {
                INTEGER_COLUMNS => compute_row(start, INTEGER_COLUMNS),
                columns => compute_row(start, columns),
            }
        }
    }
}
