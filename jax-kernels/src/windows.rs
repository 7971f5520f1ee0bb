//! Finding the windows that a gather reads and a scatter writes.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::ElementType;
use crate::lanes::{Isa, for_isa, vectorized};
use crate::strided::{Axis, Walk};

/// What happens to a window that is not wholly inside the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutOfBounds {
    /// It moves to the nearest place inside. One that is larger than the operand is dropped.
    Clamp,
    /// A gather gives zeros for it, and a scatter leaves it out.
    Drop,
}

/// An array that gives the start of each window along one axis of the operand.
#[derive(Clone, Copy, Debug)]
pub struct IndexArray<'a> {
    /// The operand's axis.
    pub axis: usize,
    /// Any integer type. A negative index is out of bounds.
    pub element: ElementType,
    /// The array's strides in elements, for [`Windows::index_shape`]. They may be zero.
    pub strides: &'a [isize],
}

/// The windows of an operand: one for each position in `index_shape`.
#[derive(Clone, Copy, Debug)]
pub struct Windows<'a> {
    /// The operand's shape.
    pub operand_shape: &'a [usize],
    /// The operand's strides in elements.
    pub operand_strides: &'a [isize],
    /// The shape that the index arrays have in common. If it has no axes there is one window.
    pub index_shape: &'a [usize],
    /// The index arrays, for distinct axes. Along any other axis a window starts at 0.
    pub indices: &'a [IndexArray<'a>],
    /// A window's length along every axis of the operand.
    pub window: &'a [usize],
    /// What happens to a window that does not fit.
    pub out_of_bounds: OutOfBounds,
}

/// The offset of a dropped window.
pub(crate) const DROPPED: isize = isize::MIN;

/// The windows that are located at a time.
const CHUNK: usize = 256;

/// Turns indices into byte offsets in the operand.
#[derive(Clone, Debug)]
pub(crate) struct Locator {
    starts: Vec<Starts>,
    /// An offset before any index is added: 0, or `DROPPED` if no window can fit.
    origin: isize,
    /// The number of windows, or 0 if they are empty.
    pub count: usize,
}

type Adder = unsafe fn(&Starts, *const u8, isize, &mut [isize]);

/// The plan for one index array.
#[derive(Clone, Debug)]
struct Starts {
    add: Adder,
    walk: Walk<1>,
    last: i64,
    operand_stride: isize,
    clamps: bool,
}

impl Locator {
    pub fn new(element_size: usize, windows: &Windows) -> Self {
        let Windows { operand_shape, index_shape, window, .. } = *windows;
        assert!(
            window.len() == operand_shape.len(),
            "a window needs a length for each axis of {operand_shape:?}, got {window:?}"
        );
        let walk = |index: &IndexArray| {
            Walk::new(Axis::all(index_shape, [index.strides], index.element.size()))
        };
        let starts = windows.indices.iter().map(|index| Starts {
            add: match index.element {
                ElementType::I8 => add::<i8>,
                ElementType::I16 => add::<i16>,
                ElementType::I32 => adder::<i32>(walk(index).inner),
                ElementType::I64 => adder::<i64>(walk(index).inner),
                ElementType::U8 | ElementType::Bool => add::<u8>,
                ElementType::U16 => add::<u16>,
                ElementType::U32 => add::<u32>,
                ElementType::U64 => add::<u64>,
                float => panic!("indices must be integers, got {float:?}"),
            },
            walk: walk(index),
            last: operand_shape[index.axis].saturating_sub(window[index.axis]) as i64,
            operand_stride: windows.operand_strides[index.axis].wrapping_mul(element_size as isize),
            clamps: windows.out_of_bounds == OutOfBounds::Clamp,
        });
        let fits = window.iter().zip(operand_shape).all(|(window, operand)| window <= operand);
        let empty = window.contains(&0) || index_shape.contains(&0);
        Self {
            starts: starts.collect(),
            origin: if fits { 0 } else { DROPPED },
            count: if empty { 0 } else { index_shape.iter().product() },
        }
    }

    /// The first of a window's merged `axes`, if many thin windows run across the operand's rows
    /// along it, as columns do. Such windows share cache lines, and no index moves them along that
    /// axis. Stride number `operand` is the operand's.
    pub fn crossed_rows(
        &self,
        element_size: usize,
        axes: &[Axis<2>],
        operand: usize,
    ) -> Option<Axis<2>> {
        let (&rows, within) = axes.split_first()?;
        let row_step = rows.strides[operand].unsigned_abs();
        let is_across = |starts: &Starts| starts.operand_stride.unsigned_abs() < row_step;
        let width: usize = within.iter().map(|axis| axis.length).product();
        (self.count >= 16 && width * element_size <= 64 && self.starts.iter().all(is_across))
            .then_some(rows)
    }

    /// The offset of the first window.
    ///
    /// # Safety
    /// There is one, and `indices` are valid pointers to the planned index arrays.
    #[inline]
    pub unsafe fn first(&self, indices: &[*const u8]) -> isize {
        assert!(indices.len() == self.starts.len(), "one pointer for each index array");
        let mut offset = [self.origin];
        for (starts, &pointer) in self.starts.iter().zip(indices) {
            // SAFETY: the caller's promise.
            unsafe { (starts.add)(starts, pointer, 0, &mut offset) };
        }
        offset[0]
    }

    /// Visits `windows` in order, in chunks: the number of the first, and the offset of each.
    ///
    /// # Safety
    /// `windows` ends by `self.count`, and `indices` are valid pointers to the planned index arrays.
    #[inline]
    pub unsafe fn chunks(
        &self,
        indices: &[*const u8],
        windows: Range<usize>,
        mut visit: impl FnMut(usize, &mut [isize]),
    ) {
        assert!(indices.len() == self.starts.len(), "one pointer for each index array");
        let mut buffer = [MaybeUninit::uninit(); CHUNK];
        for first in windows.clone().step_by(CHUNK) {
            let offsets = &mut buffer[..CHUNK.min(windows.end - first)];
            offsets.fill(MaybeUninit::new(self.origin));
            // SAFETY: they were just written.
            let offsets = unsafe { offsets.assume_init_mut() };
            for (starts, &pointer) in self.starts.iter().zip(indices) {
                let mut done = 0;
                starts.walk.runs(first..first + offsets.len(), |[offset], count| {
                    let [stride] = starts.walk.inner.strides;
                    let run = &mut offsets[done..done + count];
                    // SAFETY: the walk stays within the index array.
                    unsafe { (starts.add)(starts, pointer.offset(offset), stride, run) };
                    done += count;
                });
            }
            visit(first, offsets);
        }
    }
}

/// Moves each of `offsets` by its index, which is read from `indices` at steps of `stride` bytes.
#[inline(always)]
unsafe fn add<T: TryInto<i64>>(
    starts: &Starts,
    indices: *const u8,
    stride: isize,
    offsets: &mut [isize],
) {
    let Starts { last, operand_stride, clamps, .. } = *starts;
    for (step, offset) in offsets.iter_mut().enumerate() {
        // SAFETY: the caller has an index for each offset.
        let index = unsafe { indices.offset(step as isize * stride).cast::<T>().read() };
        let index = index.try_into().unwrap_or(i64::MAX);
        let start = index.max(0).min(last);
        let moved = offset.wrapping_add((start as isize).wrapping_mul(operand_stride));
        let kept = (*offset != DROPPED) & (clamps | (start == index));
        *offset = if kept { moved } else { DROPPED };
    }
}

/// [`add`] for a run of indices, compiled to vectors if they are contiguous or all the same.
fn adder<T: TryInto<i64>>(run: Axis<1>) -> Adder {
    unsafe fn in_vectors<S: Isa, T: TryInto<i64>, const STEP: isize>(
        starts: &Starts,
        indices: *const u8,
        _: isize,
        offsets: &mut [isize],
    ) {
        // SAFETY: `for_isa!` chose `S`, and the caller has an index for each offset.
        unsafe {
            vectorized!(_ = S => add::<T>(starts, indices, STEP * size_of::<T>() as isize, offsets))
        }
    }
    match run.strides {
        [0] if run.length > 1 => for_isa!(S => in_vectors::<S, T, 0>),
        [stride] if stride == size_of::<T>() as isize => for_isa!(S => in_vectors::<S, T, 1>),
        _ => add::<T>,
    }
}
