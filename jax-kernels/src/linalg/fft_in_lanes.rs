//! Fourier transforms of many short signals: moves them to and from the lanes of [`Stockham`].
//!
//! The signals are the columns of a stack of matrices. A tile has neighbouring columns, or if there
//! is only one, neighbouring matrices. A real signal is transformed as a complex one.

use bytemuck::Pod;
use fearless_simd::{Simd, SimdFloat};
use num_traits::NumCast;

use super::scalar::converted;
use super::stockham::{Point, Stockham, radices};
use super::{Field, Fourier, Kernel, Stack};
use crate::Level;
use crate::lanes::{Isa, for_isa, load_first, store_first, vectorized};
use crate::plane::Plane;
use crate::strided::{Axis, Shared, Split};

/// The two buffers of longer signals would not stay in the cache.
const LONGEST: usize = 2048;

/// The signals in a tile, and the number of tiles.
fn tiles(Stack { field, count, columns, .. }: Stack) -> (usize, usize) {
    let lanes = Level::current().unwrap_or(Level::Portable).vector_bytes() / field.part_size();
    (lanes, if columns == 1 { count.div_ceil(lanes) } else { count * columns.div_ceil(lanes) })
}

/// About how long the stack takes on one thread, if it can be done this way.
pub(super) fn cycles(Fourier { length, is_real, .. }: Fourier, stack: Stack) -> Option<usize> {
    if length > LONGEST || (is_real && stack.columns != 1) {
        return None;
    }
    let passes: usize = radices(length).into_iter().map(|radix| 3 + radix * 2 / 3).sum();
    Some(tiles(stack).1.saturating_mul(100 + length * (passes + 12)))
}

/// The kernel for the whole stack, and the words of scratch memory that are its second result.
pub(super) fn plan(fourier: Fourier, stack: Stack) -> (Kernel, usize) {
    for_isa!(S => match stack.field {
        Field::F32 | Field::C64 => plan_for::<S, <S as Simd>::f32s>(fourier, stack),
        Field::F64 | Field::C128 => plan_for::<S, <S as Simd>::f64s>(fourier, stack),
    })
}

fn plan_for<S: Isa, V: SimdFloat<S, Element: Pod + NumCast + Send + Sync>>(
    fourier: Fourier,
    stack: Stack,
) -> (Kernel, usize) {
    let Fourier { length, is_real, is_inverse } = fourier;
    // The parts in a signal, and the bytes from one of them to the next in a buffer.
    let mut sides = [(2 * length, size_of::<V>()); 2];
    if is_real {
        sides = [(length, size_of::<Point<V>>()), (2 * (length / 2 + 1), size_of::<V>())];
        sides.rotate_left(is_inverse.into());
    }
    let plan = Plan { fourier, stack, sides, transform: Stockham::new(length, is_inverse) };
    // Signals that another thread has made are slow to fetch, so a task has to be longer than usual.
    let split = Split::new(tiles(stack).1, cycles(fourier, stack).expect("it fits the lanes") / 4);
    // One more point leaves room for alignment.
    let bytes = (2 * length + 1) * size_of::<Point<V>>();
    let kernel: Kernel = Box::new(move |operands, results| {
        let [result, scratch] = results else { panic!("there is a result and scratch memory") };
        let whole =
            |side: usize| stack.count * stack.columns * sides[side].0 * size_of::<V::Element>();
        assert!(
            operands[0].len() == whole(0)
                && result.len() == whole(1)
                && scratch.len() >= split.threads * bytes
        );
        let starts = Shared::new((operands[0].as_ptr(), result.as_mut_ptr(), scratch.as_mut_ptr()));
        split.run(|tiles, thread| {
            let ((from, to, scratch), plan) = (starts.get(), &plan);
            // SAFETY: `for_isa!` chose `S`, and any bits are a vector. The sizes are as planned, and
            // each task has its own tiles and each thread its own scratch memory.
            unsafe {
                let scratch = std::slice::from_raw_parts_mut(scratch.add(thread * bytes), bytes);
                let buffers = &mut scratch.align_to_mut::<Point<V>>().1[..2 * length];
                vectorized!(simd = S => for tile in tiles {
                    plan.run::<S, V>(simd, tile, from, to, buffers);
                })
            }
        });
    });
    (kernel, split.threads * bytes / size_of::<u64>())
}

struct Plan<T> {
    fourier: Fourier,
    stack: Stack,
    /// Of the operand and of the result.
    sides: [(usize, usize); 2],
    transform: Stockham<T>,
}

impl<T: Copy + NumCast> Plan<T> {
    /// # Safety
    /// `from` and `to` start the planned stacks, and no other thread has this tile.
    #[inline(always)]
    unsafe fn run<S: Isa, V: SimdFloat<S, Element = T>>(
        &self,
        simd: S,
        tile: usize,
        from: *const u8,
        to: *mut u8,
        buffers: &mut [Point<V>],
    ) {
        let (Fourier { length, is_real, is_inverse }, size) = (self.fourier, size_of::<T>());
        let (Stack { count, columns, .. }, zero) = (self.stack, V::splat(simd, converted::<T>(0)));
        let (points, spare) = buffers.split_at_mut(length);
        let across = columns.div_ceil(V::LEN);
        let (matrix, column) = match columns {
            1 => (tile * V::LEN, 0),
            _ => (tile / across, tile % across * V::LEN),
        };
        let signals = V::LEN.min(if columns == 1 { count - matrix } else { columns - column });
        let start = |side: usize| (matrix * columns * self.sides[side].0 + 2 * column) * size;
        let (row_bytes, halves) =
            (2 * columns * size, [V::LEN.min(2 * signals), (2 * signals).saturating_sub(V::LEN)]);

        // SAFETY: the tile has `signals` signals in each stack, and a buffer has lanes for them.
        unsafe {
            let (from, to) = (from.add(start(0)), to.add(start(1)));
            if columns == 1 {
                if is_real || signals < V::LEN {
                    points.fill([zero; 2]);
                }
                let plane = self.plane(0, signals);
                plane.kernel()(&plane, from, points.as_mut_ptr().cast());
            } else {
                for (row, point) in points.iter_mut().enumerate() {
                    let row = from.add(row * row_bytes);
                    let second: V = load_first(simd, row.wrapping_add(size_of::<V>()), halves[1]);
                    *point = load_first::<S, V>(simd, row, halves[0]).deinterleave(second).into();
                }
            }
            if is_real && is_inverse {
                // A real signal has no imaginary part at frequency zero, or at half its length.
                points.iter_mut().step_by(length.div_ceil(2)).for_each(|z| z[1] = zero);
                for k in length / 2 + 1..length {
                    points[k] = [points[length - k][0], -points[length - k][1]];
                }
            }
            let points = self.transform.run(simd, [points, spare]);
            if is_real && !is_inverse && length.is_multiple_of(2) {
                // Rounding would leave a sign there, which decides the angle of a negative value.
                points[length / 2][1] = zero;
            }
            if is_inverse {
                let scale = V::splat(simd, converted::<T>((length as f64).recip()));
                for part in points.as_flattened_mut() {
                    *part *= scale;
                }
            }
            if columns == 1 {
                let plane = self.plane(1, signals);
                return plane.kernel()(&plane, points.as_ptr().cast(), to);
            }
            for (row, &[re, im]) in points.iter().enumerate() {
                let (row, (first, second)) = (to.add(row * row_bytes), re.interleave(im));
                store_first(first, row, halves[0]);
                store_first(second, row.wrapping_add(size_of::<V>()), halves[1]);
            }
        }
    }

    /// The transposition of contiguous signals to a buffer on side 0, and back on side 1.
    fn plane(&self, side: usize, signals: usize) -> Plane {
        let ((parts, apart), size) = (self.sides[side], size_of::<T>());
        let axis = |length, strides: [usize; 2]| Axis {
            length,
            strides: [strides[side] as isize, strides[1 - side] as isize],
        };
        let axes = [axis(parts, [size, apart]), axis(signals, [parts * size, size])];
        Plane { size, rows: axes[side], columns: axes[1 - side] }
    }
}
