//! Reading windows of an array at positions that are known only at run time.

use std::ops::Range;

use crate::copy::StridedCopy;
use crate::lanes::prefetch;
use crate::plane::move_bytes;
use crate::strided::{Axis, BYTES_PER_CYCLE, Shared, Split, merge, row_major};
use crate::windows::{DROPPED, Locator, Windows};

/// The memory that the rows which are read together may span, and the fewest of them.
const BAND_BYTES: usize = 32 << 10;
const BAND_ROWS: usize = 4;

/// A planned gather, or with one window a dynamic slice. It needs no scratch.
///
/// The result is contiguous, and [`result_shape`](Self::result_shape) gives its order.
#[derive(Clone, Debug)]
pub struct Gather {
    locator: Locator,
    /// The rows of the operand that the windows cross, with the result's stride second.
    rows: Axis<2>,
    /// The rows that are read with one set of offsets.
    band_rows: usize,
    /// The elements and the bytes of a window in one of `rows`.
    window_size: usize,
    window_bytes: usize,
    /// `None` if a window is short and contiguous in the operand.
    copy: Option<StridedCopy>,
    split: Split,
}

impl Gather {
    /// Plans a gather of elements of `element_size` bytes.
    pub fn new(element_size: usize, windows: &Windows) -> Self {
        let locator = Locator::new(element_size, windows);
        let strides = [windows.operand_strides, &row_major(windows.window)];
        let mut axes = merge(Axis::all(windows.window, strides, element_size));
        let crossed = locator.crossed_rows(element_size, &axes, 0).inspect(|_| _ = axes.remove(0));
        let window_size = axes.iter().map(|axis| axis.length).product::<usize>();
        let window_bytes = window_size * element_size;
        let mut rows = crossed.unwrap_or(Axis::UNIT);
        rows.strides[1] = (locator.count * window_bytes) as isize;
        let band_rows = (BAND_BYTES / rows.strides[0].unsigned_abs().max(1)).max(BAND_ROWS);
        let contiguous = axes.iter().all(|axis| axis.strides[0] == axis.strides[1]);
        let cycles = rows.length * locator.count * (4 + window_bytes / BYTES_PER_CYCLE);
        Self {
            split: Split::new(rows.length.div_ceil(band_rows) * locator.count, cycles),
            rows,
            band_rows,
            window_size,
            locator,
            window_bytes,
            copy: (!contiguous || window_bytes > 4096)
                .then(|| StridedCopy::along(element_size, axes)),
        }
    }

    /// The result as `[rows, windows, elements]`, where each window has `rows * elements` elements.
    /// There is one row unless the windows cross the operand's, as columns do: then the result
    /// keeps the operand's order.
    pub fn result_shape(&self) -> [usize; 3] {
        [self.rows.length, self.locator.count, self.window_size]
    }

    /// Gathers. `indices` has a pointer for each index array, in the plan's order.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays, and `result` overlaps no other.
    /// The indices may have any values.
    pub unsafe fn run(&self, operand: *const u8, indices: &[*const u8], result: *mut u8) {
        // SAFETY: the caller's promise; each task writes its own windows of the result.
        unsafe {
            let count = self.locator.count;
            match count {
                0 => return,
                1 => return self.read(operand, &[self.locator.first(indices)], false, result),
                _ => {}
            }
            let pointers = Shared::new((operand, indices, result));
            self.split.run(|items, _| {
                let (operand, indices, result) = pointers.get();
                for band in items.start / count..items.end.div_ceil(count) {
                    let (first_item, first_row) = (band * count, band * self.band_rows);
                    let windows =
                        items.start.saturating_sub(first_item)..count.min(items.end - first_item);
                    self.locator.chunks(indices, windows, |first, offsets| {
                        let all_fit = self.is_one_word() && none_dropped(offsets);
                        for row in first_row..self.rows.length.min(first_row + self.band_rows) {
                            let [source, destination] = self.rows.advance([0; 2], row);
                            let windows = first..first + offsets.len();
                            self.prefetch_next_band(operand.wrapping_offset(source), windows);
                            let to = result.offset(destination).add(first * self.window_bytes);
                            self.read(operand.wrapping_offset(source), offsets, all_fit, to);
                        }
                    });
                }
            });
        }
    }

    /// Asks for a part of the row that is one band after `row`, in step with the `windows` of this
    /// one. Its reads will be in no order, so the processor cannot foresee them.
    #[inline(always)]
    fn prefetch_next_band(&self, row: *const u8, windows: Range<usize>) {
        let (step, count) = (self.rows.strides[0], self.locator.count);
        let lines = step.max(0) as usize / 64;
        if self.rows.length > self.band_rows && lines <= count {
            let next = row.wrapping_offset(step * self.band_rows as isize);
            for line in lines * windows.start / count..lines * windows.end / count {
                prefetch(next.wrapping_add(64 * line));
            }
        }
    }

    /// Whether one move copies a window. Only then does a test of each offset take noticeable time.
    fn is_one_word(&self) -> bool {
        self.copy.is_none() && matches!(self.window_bytes, 1 | 2 | 4 | 8)
    }

    /// Copies the windows at `offsets` to consecutive places from `result` on. `all_fit` may be
    /// true only if none is dropped.
    #[inline(always)]
    unsafe fn read(&self, operand: *const u8, offsets: &[isize], all_fit: bool, result: *mut u8) {
        // SAFETY: the locator gives only offsets at which a window fits.
        unsafe {
            macro_rules! each_window {
                ($bytes:expr, $copy:expr) => {
                    for (index, &offset) in offsets.iter().enumerate() {
                        let to = result.add(index * $bytes);
                        if offset == DROPPED {
                            to.write_bytes(0, $bytes);
                        } else {
                            $copy(operand.offset(offset), to);
                        }
                    }
                };
            }
            match (&self.copy, self.window_bytes) {
                (None, 1) => read_words::<u8>(operand, offsets, all_fit, result),
                (None, 2) => read_words::<u16>(operand, offsets, all_fit, result),
                (None, 4) => read_words::<u32>(operand, offsets, all_fit, result),
                (None, 8) => read_words::<u64>(operand, offsets, all_fit, result),
                (None, bytes) => each_window!(bytes, |from, to| move_bytes(from, to, bytes)),
                (Some(copy), bytes) => each_window!(bytes, |from, to| copy.run(from, to)),
            }
        }
    }
}

fn none_dropped(offsets: &[isize]) -> bool {
    // The first test is quicker, and enough unless strides are negative.
    offsets.iter().fold(0, |bits, offset| bits | offset) >= 0 || !offsets.contains(&DROPPED)
}

/// [`Gather::read`] for windows that are each one `T`.
#[inline(always)]
unsafe fn read_words<T: Default>(
    operand: *const u8,
    offsets: &[isize],
    all_fit: bool,
    result: *mut u8,
) {
    // SAFETY: as in `Gather::read`.
    unsafe {
        let read = |offset| operand.offset(offset).cast::<T>().read_unaligned();
        let write = |(index, word)| result.cast::<T>().add(index).write_unaligned(word);
        let offsets = offsets.iter().copied();
        if all_fit {
            offsets.map(read).enumerate().for_each(write);
        } else {
            let or_zero = |offset| if offset == DROPPED { T::default() } else { read(offset) };
            offsets.map(or_zero).enumerate().for_each(write);
        }
    }
}
