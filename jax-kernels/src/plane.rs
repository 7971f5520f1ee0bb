//! Copying along two axes: the inner loops of strided copies and of packing for matrix products.

use fearless_simd::{Simd, SimdBase};

use crate::lanes::{
    Baseline, Isa, LOOKAHEAD_BYTES, for_isa, load, load_first, prefetch, store, store_first,
    vectorized,
};
use crate::strided::Axis;

/// Two axes, with the strides of the source and then of the destination.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plane {
    /// The bytes in an element: 1, 2, 4, 8 or 16.
    pub size: usize,
    pub rows: Axis<2>,
    pub columns: Axis<2>,
}

/// Copies a plane from a valid source to a valid destination that does not overlap it.
pub(crate) type PlaneKernel = unsafe fn(&Plane, *const u8, *mut u8);

impl Plane {
    /// The kernel for this plane. It is also right for any other lengths.
    pub fn kernel(&self) -> PlaneKernel {
        let unit = self.size as isize;
        if self.columns.strides == [unit; 2] {
            return for_isa!(S => contiguous_rows::<S>);
        }
        let side = self.rows.length.min(self.columns.length);
        let transposes = self.rows.strides[0] == unit
            && self.columns.strides[1] == unit
            && self.columns.strides[0] != 0
            && side >= 4;
        let reverses = self.columns.strides == [-unit, unit];
        match self.size {
            // A square of wider vectors would not fit in the registers.
            1 if transposes && side >= 16 => transposed::<Baseline, <Baseline as Simd>::u8s>,
            2 if transposes && side >= 8 => transposed::<Baseline, <Baseline as Simd>::u16s>,
            4 if transposes => for_isa!(S => transposed::<S, <S as Simd>::f32s>),
            8 if transposes => for_isa!(S => transposed::<S, <S as Simd>::f64s>),
            1 if reverses => for_isa!(S => reversed_rows::<S, <S as Simd>::u8s>),
            2 if reverses => for_isa!(S => reversed_rows::<S, <S as Simd>::u16s>),
            4 if reverses => for_isa!(S => reversed_rows::<S, <S as Simd>::f32s>),
            8 if reverses => for_isa!(S => reversed_rows::<S, <S as Simd>::f64s>),
            1 => elements::<u8>,
            2 => elements::<u16>,
            4 => elements::<u32>,
            8 => elements::<u64>,
            _ => elements::<u128>,
        }
    }

    #[inline(always)]
    pub fn with_lengths(&self, rows: usize, columns: usize) -> Self {
        Self {
            size: self.size,
            rows: self.rows.with_length(rows),
            columns: self.columns.with_length(columns),
        }
    }

    #[inline(always)]
    pub fn offsets(&self, row: usize, column: usize) -> [isize; 2] {
        self.columns.advance(self.rows.advance([0; 2], row), column)
    }
}

/// Copies bytes, without the cost of a call when they are few.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn move_bytes(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: each arm has at least as many bytes as it moves at once, and the last move ends at
    // the last byte.
    unsafe {
        macro_rules! both_ends {
            ($width:literal) => {{
                from.copy_to_nonoverlapping(to, $width);
                from.add(bytes - $width).copy_to_nonoverlapping(to.add(bytes - $width), $width);
            }};
        }
        match bytes {
            // The C library uses `rep movsb`, which on Zen 3 is up to 17 times slower at such distances.
            257.. if (1..128).contains(&(to.addr().wrapping_sub(from.addr()) % 4096)) => {
                for start in (0..bytes).step_by(128).map(|start| start.min(bytes - 128)) {
                    from.add(start).copy_to_nonoverlapping(to.add(start), 128);
                }
            }
            257.. => from.copy_to_nonoverlapping(to, bytes),
            129.. => both_ends!(128),
            65.. => both_ends!(64),
            32.. => both_ends!(32),
            16.. => both_ends!(16),
            8.. => both_ends!(8),
            4.. => both_ends!(4),
            2.. => both_ends!(2),
            1 => from.copy_to_nonoverlapping(to, 1),
            0 => {}
        }
    }
}

unsafe fn contiguous_rows<S: Isa>(plane: &Plane, from: *const u8, to: *mut u8) {
    // SAFETY: `for_isa!` chose `S`, and each row is within the caller's plane.
    unsafe {
        vectorized!(_ = S => {
            let (rows, bytes) = (plane.rows, plane.columns.length * plane.size);
            for row in 0..rows.length {
                let [source, destination] = rows.advance([0; 2], row);
                move_bytes(from.offset(source), to.offset(destination), bytes);
            }
        })
    }
}

/// `V` only gives the size: the lanes are moved, never computed with.
unsafe fn transposed<S: Isa, V: SimdBase<S>>(plane: &Plane, from: *const u8, to: *mut u8) {
    // SAFETY: `for_isa!` chose `S`, and `height` and `width` keep each square within the plane.
    unsafe {
        vectorized!(simd = S => {
            let (plane, lanes) = (*plane, V::LEN);
            let strides = [plane.columns.strides[0], plane.rows.strides[1]];
            // Stores wait for each other, so distant rows of the destination are written in order.
            let by_rows = strides[1].unsigned_abs() > 256;
            let lengths = [plane.rows.length, plane.columns.length];
            for outer in (0..lengths[usize::from(!by_rows)]).step_by(lanes) {
                for inner in (0..lengths[usize::from(by_rows)]).step_by(lanes) {
                    let (row, column) = if by_rows { (outer, inner) } else { (inner, outer) };
                    let (height, width) = (lanes.min(lengths[0] - row), lanes.min(lengths[1] - column));
                    let [source, destination] = plane.offsets(row, column);
                    let (from, to) = (from.offset(source), to.offset(destination));
                    if height == lanes && width == lanes {
                        transpose_square::<S, V>(simd, from, to, strides, lanes, lanes);
                    } else {
                        transpose_square::<S, V>(simd, from, to, strides, height, width);
                    }
                }
            }
        })
    }
}

/// Reads `width` vectors of `height` lanes, and writes `height` vectors of `width` lanes.
#[inline(always)]
unsafe fn transpose_square<S: Isa, V: SimdBase<S>>(
    simd: S,
    from: *const u8,
    to: *mut u8,
    [source_stride, destination_stride]: [isize; 2],
    height: usize,
    width: usize,
) {
    let mut square = [V::splat(simd, V::Element::default()); 16];
    for (index, vector) in square[..V::LEN].iter_mut().enumerate() {
        if index < width {
            // SAFETY: the caller's promise.
            *vector =
                unsafe { load_first(simd, from.offset(index as isize * source_stride), height) };
        }
    }
    // Each perfect shuffle rotates one bit of the vector's number into the lane's.
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for index in 0..V::LEN / 2 {
            (square[2 * index], square[2 * index + 1]) =
                before[index].interleave(before[index + V::LEN / 2]);
        }
    }
    for (index, &vector) in square[..V::LEN].iter().enumerate() {
        if index < height {
            // SAFETY: the caller's promise.
            unsafe { store_first(vector, to.offset(index as isize * destination_stride), width) };
        }
    }
}

/// `V` only gives the size.
unsafe fn reversed_rows<S: Isa, V: SimdBase<S>>(plane: &Plane, from: *const u8, to: *mut u8) {
    // SAFETY: `for_isa!` chose `S`, and each vector is within a row of the caller's plane.
    unsafe {
        vectorized!(simd = S => {
            let (plane, length) = (*plane, plane.columns.length);
            let Some(last) = length.checked_sub(V::LEN) else {
                return elements::<V::Element>(&plane, from, to);
            };
            // The processor does not foresee reads that go down in each row and up between rows.
            let ahead = LOOKAHEAD_BYTES.div_ceil(length * plane.size);
            for row in 0..plane.rows.length {
                for column in (0..length).step_by(V::LEN).map(|column| column.min(last)) {
                    prefetch(from.wrapping_offset(plane.offsets(row + ahead, length - 1 - column)[0]));
                    let source = plane.offsets(row, column + V::LEN - 1)[0];
                    let vector: V = load(simd, from.offset(source));
                    store(vector.reverse(), to.offset(plane.offsets(row, column)[1]));
                }
            }
        })
    }
}

unsafe fn elements<T: Copy>(plane: &Plane, from: *const u8, to: *mut u8) {
    let (mut outer, mut inner) = (plane.rows, plane.columns);
    if inner.length < outer.length.min(8) {
        (outer, inner) = (inner, outer);
    }
    let unit = size_of::<T>() as isize;
    for line in 0..outer.length {
        let start = outer.advance([0; 2], line);
        // SAFETY: every offset is that of an element of the caller's plane.
        unsafe {
            let read = |offset| from.offset(offset).cast::<T>().read_unaligned();
            let write = |offset, value| to.offset(offset).cast::<T>().write_unaligned(value);
            let copy = |inner: Axis<2>| {
                for step in 0..inner.length {
                    let [source, destination] = inner.advance(start, step);
                    write(destination, read(source));
                }
            };
            // With constant strides the compiler vectorises a fill and a reversal.
            if inner.strides == [0, unit] && inner.length != 0 {
                let value = read(start[0]);
                (0..inner.length as isize).for_each(|step| write(start[1] + step * unit, value));
            } else if inner.strides == [-unit, unit] {
                copy(Axis { strides: [-unit, unit], ..inner });
            } else {
                copy(inner);
            }
        }
    }
}
