//! Reading windows of an array at positions that are known only at run time.

use crate::copy::StridedCopy;
use crate::plane::move_bytes;
use crate::strided::{Axis, BYTES_PER_CYCLE, Shared, Split, merge, row_major};
use crate::windows::{DROPPED, Locator, Windows};

/// A planned gather, or with one window a dynamic slice. It needs no scratch.
///
/// The result is contiguous, and its shape is `index_shape` followed by `window`.
#[derive(Clone, Debug)]
pub struct Gather {
    locator: Locator,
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
        let axes = merge(Axis::all(windows.window, strides, element_size));
        let window_bytes = axes.iter().map(|axis| axis.length).product::<usize>() * element_size;
        let contiguous = axes.iter().all(|axis| axis.strides[0] == axis.strides[1]);
        let cycles = locator.count * (4 + window_bytes / BYTES_PER_CYCLE);
        Self {
            split: Split::new(locator.count, cycles),
            locator,
            window_bytes,
            copy: (!contiguous || window_bytes > 4096)
                .then(|| StridedCopy::along(element_size, axes)),
        }
    }

    /// Gathers. `indices` has a pointer for each index array, in the plan's order.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays, and `result` overlaps no other.
    /// The indices may have any values.
    pub unsafe fn run(&self, operand: *const u8, indices: &[*const u8], result: *mut u8) {
        // SAFETY: the caller's promise; each task writes its own windows of the result.
        unsafe {
            if self.locator.count == 1 {
                return self.read(operand, &[self.locator.first(indices)], result);
            }
            let pointers = Shared::new((operand, indices, result));
            self.split.run(|windows, _| {
                let (operand, indices, result) = pointers.get();
                self.locator.chunks(indices, windows, |first, offsets| {
                    self.read(operand, offsets, result.add(first * self.window_bytes));
                });
            });
        }
    }

    /// Copies the windows at `offsets` to consecutive places from `result` on.
    #[inline(always)]
    unsafe fn read(&self, operand: *const u8, offsets: &[isize], result: *mut u8) {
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
                (None, 4) => each_window!(4, |from, to| move_bytes(from, to, 4)),
                (None, 8) => each_window!(8, |from, to| move_bytes(from, to, 8)),
                (None, bytes) => each_window!(bytes, |from, to| move_bytes(from, to, bytes)),
                (Some(copy), bytes) => each_window!(bytes, |from, to| copy.run(from, to)),
            }
        }
    }
}
