//! Updating windows of an array, in place, at positions that are known only at run time.
//!
//! Windows are applied one after another in the order of their indices, so overlapping ones give
//! the same result on every run.

use crate::ElementType;
use crate::copy::StridedCopy;
use crate::lanes::{Baseline, Isa, for_isa, vectorized};
use crate::number::{Greatest, Least, Number, Operation, Plus, Times, for_element};
use crate::strided::{Axis, Walk, merge};
use crate::windows::{DROPPED, Locator, Windows};

/// How a scatter combines an update with the element that it lands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Combine {
    /// The last update wins.
    Set,
    /// Integers wrap, and booleans take the or.
    Add,
    /// Integers wrap, and booleans take the and.
    Mul,
    /// A NaN wins.
    Min,
    /// A NaN wins.
    Max,
}

/// A planned scatter, or with one window a dynamic update of a slice. It needs no scratch.
#[derive(Clone, Debug)]
pub struct Scatter {
    locator: Locator,
    /// Where each window's updates start.
    updates: Walk<1>,
    window: Window,
}

/// How one window is applied. Strides are the updates' and then the operand's.
#[derive(Clone, Debug)]
enum Window {
    Copied(StridedCopy),
    Combined { kernel: RowKernel, row: Axis<2>, rows: Walk<2> },
}

/// Combines a row into the operand at each offset. The rows of updates are a given stride apart.
type RowKernel = unsafe fn(&Axis<2>, *mut u8, &[isize], *const u8, isize);

impl Scatter {
    /// Plans a scatter. The updates' shape is `index_shape` followed by `window`, and their strides
    /// are in elements and may be zero.
    pub fn new(
        element: ElementType,
        combine: Combine,
        windows: &Windows,
        update_strides: &[isize],
    ) -> Self {
        let size = element.size();
        let (between, within) = update_strides.split_at(windows.index_shape.len());
        let mut axes = merge(Axis::all(windows.window, [within, windows.operand_strides], size));
        let window = if combine == Combine::Set
            && (axes.len() > 1 || axes.iter().any(|axis| axis.length > 64))
        {
            Window::Copied(StridedCopy::along(size, axes))
        } else {
            Window::Combined {
                kernel: row_kernel(element, combine),
                row: axes.pop().unwrap_or(Axis::UNIT),
                rows: Walk::new(axes),
            }
        };
        Self {
            locator: Locator::new(size, windows),
            updates: Walk::new(Axis::all(windows.index_shape, [between], size)),
            window,
        }
    }

    /// Updates `operand`. `indices` has a pointer for each index array, in the plan's order.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays, and `operand` overlaps neither
    /// itself nor any other. The indices may have any values.
    pub unsafe fn run(&self, operand: *mut u8, indices: &[*const u8], updates: *const u8) {
        // SAFETY: the caller's promise; the walk stays within the updates.
        unsafe {
            if self.locator.count == 1 {
                return self.apply(operand, &[self.locator.first(indices)], updates);
            }
            self.locator.chunks(indices, 0..self.locator.count, |first, mut offsets| {
                self.updates.runs(first..first + offsets.len(), |[start], count| {
                    self.apply(operand, &offsets[..count], updates.offset(start));
                    offsets = &offsets[count..];
                });
            });
        }
    }

    /// Applies the windows at `offsets`, whose updates are a run along the inner axis.
    #[inline(always)]
    unsafe fn apply(&self, operand: *mut u8, offsets: &[isize], updates: *const u8) {
        let [stride] = self.updates.inner.strides;
        // SAFETY: the locator gives only offsets at which a window fits.
        unsafe {
            if let Window::Combined { kernel, row, rows } = &self.window
                && rows.length == 1
            {
                return kernel(row, operand, offsets, updates, stride);
            }
            for (index, &offset) in
                offsets.iter().enumerate().filter(|&(_, &offset)| offset != DROPPED)
            {
                let (from, to) = (updates.offset(index as isize * stride), operand.offset(offset));
                match &self.window {
                    Window::Copied(copy) => copy.run(from, to),
                    Window::Combined { kernel, row, rows } => {
                        rows.each(0..rows.length, |[source, target]| {
                            kernel(row, to, &[target], from.offset(source), 0);
                        })
                    }
                }
            }
        }
    }
}

struct Replace;

impl Operation for Replace {
    #[inline(always)]
    fn apply<T: Number>(_: T, update: T) -> T {
        update
    }
}

fn row_kernel(element: ElementType, combine: Combine) -> RowKernel {
    match combine {
        Combine::Set => match element.size() {
            1 => combine_rows::<Baseline, u8, Replace>,
            2 => combine_rows::<Baseline, u16, Replace>,
            4 => combine_rows::<Baseline, u32, Replace>,
            _ => combine_rows::<Baseline, u64, Replace>,
        },
        // The gradient of every gather is one of these two, so they get the widest vectors.
        Combine::Add if element == ElementType::F32 => for_isa!(S => combine_rows::<S, f32, Plus>),
        Combine::Add if element == ElementType::F64 => for_isa!(S => combine_rows::<S, f64, Plus>),
        Combine::Add => for_element!(wrapping element, T => combine_rows::<Baseline, T, Plus>),
        Combine::Mul => for_element!(wrapping element, T => combine_rows::<Baseline, T, Times>),
        Combine::Min => for_element!(element, T => combine_rows::<Baseline, T, Least>),
        Combine::Max => for_element!(element, T => combine_rows::<Baseline, T, Greatest>),
    }
}

unsafe fn combine_rows<S: Isa, T: Number, O: Operation>(
    row: &Axis<2>,
    operand: *mut u8,
    offsets: &[isize],
    updates: *const u8,
    stride: isize,
) {
    // SAFETY: `for_isa!` chose `S`, and every step is within a row of both arrays.
    unsafe {
        vectorized!(_ = S => {
            let row = *row;
            let contiguous = row.strides == [size_of::<T>() as isize; 2];
            let vectors_end = if contiguous { row.length / 16 * 16 } else { 0 };
            for (index, &offset) in offsets.iter().enumerate() {
                if offset == DROPPED {
                    continue;
                }
                let from = updates.offset(index as isize * stride).cast::<T>();
                let to = operand.offset(offset).cast::<T>();
                if row.length == 1 {
                    combine_lanes::<T, O, 1>(from, to);
                    continue;
                }
                let mut step = 0;
                while step < vectors_end {
                    combine_lanes::<T, O, 16>(from.add(step), to.add(step));
                    step += 16;
                }
                while step < row.length {
                    let [source, target] = row.advance([0; 2], step);
                    let (from, to) = (from.byte_offset(source), to.byte_offset(target));
                    if contiguous && step + 4 <= row.length {
                        combine_lanes::<T, O, 4>(from, to);
                        step += 4;
                    } else {
                        combine_lanes::<T, O, 1>(from, to);
                        step += 1;
                    }
                }
            }
        })
    }
}

#[inline(always)]
unsafe fn combine_lanes<T: Number, O: Operation, const LANES: usize>(from: *const T, to: *mut T) {
    // SAFETY: the caller has `LANES` elements at both places.
    unsafe {
        let (updates, mut values) =
            (from.cast::<[T; LANES]>().read(), to.cast::<[T; LANES]>().read());
        for lane in 0..LANES {
            values[lane] = O::apply(values[lane], updates[lane]);
        }
        to.cast::<[T; LANES]>().write(values);
    }
}
