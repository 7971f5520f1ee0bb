//! Updating windows of an array, in place, at positions that are known only at run time.
//!
//! Windows are applied one after another in the order of their indices, so overlapping ones give
//! the same result on every run. Where windows are wide and can only coincide or be disjoint, each
//! thread goes through all the indices and applies the windows in its own parts of the operand.
//! Thin windows across its rows are applied band by band, and threads share the bands. Other thin
//! windows can be shared only by giving each slice of the indices a copy of the operand.

use std::ops::Range;

use fearless_simd::{SimdBase, SimdFloatElement};

use crate::ElementType;
use crate::copy::StridedCopy;
use crate::lanes::{Isa, for_isa, load_first, prefetch, store_first, vectorized};
use crate::number::{Greatest, Least, Number, Operation, Plus, Times, for_element};
use crate::strided::{Axis, BYTES_PER_CYCLE, Shared, Split, TASK_CYCLES, Walk, merge, part};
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

/// A window must take this long for each thread that looks at its index.
const OWNER_CYCLES: usize = 16;
/// The bytes in one of the parts of an operand that are dealt out to threads.
const OWNED_BYTES: usize = 16 << 10;
/// The size of an operand whose windows are worth asking for ahead of their turn.
const DISTANT_BYTES: usize = 2 << 20;
/// The memory that a band of the operand may span, and the fewest rows in one.
const BAND_BYTES: usize = 256 << 10;
const BAND_ROWS: usize = 32;
/// A copy of the operand is worth making for this many times its elements in updates.
const UPDATES_PER_COPY: usize = 16;
const MOST_COPIES: usize = 8;

/// A planned scatter, or with one window a dynamic update of a slice. It needs no scratch.
#[derive(Clone, Debug)]
pub struct Scatter {
    locator: Locator,
    /// Where each window's updates start.
    updates: Walk<1>,
    /// The bands that each window is cut into; most are one band.
    bands: Axis<2>,
    /// How each band but the last is applied.
    early_band: Option<Window>,
    last_band: Window,
    /// Whether the operand is too large for the nearer caches.
    prefetches: bool,
    split: Split,
    /// The number of tasks that each band of the operand is divided among.
    owners: usize,
    /// The copies of the operand, each for its own slice of the indices.
    copies: Axis<1>,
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
        let axes = merge(Axis::all(windows.window, [within, windows.operand_strides], size));
        let locator = Locator::new(size, windows);
        let plan = |mut axes: Vec<Axis<2>>| {
            if combine == Combine::Set
                && (axes.len() > 1 || axes.iter().any(|axis| axis.length > 64))
            {
                return Window::Copied(StridedCopy::along(size, axes));
            }
            let row = axes.pop().unwrap_or(Axis::UNIT);
            Window::Combined {
                kernel: row_kernel(element, combine, &row),
                row,
                rows: Walk::new(axes),
            }
        };
        let height_of =
            |rows: Axis<2>| (BAND_BYTES / rows.strides[1].unsigned_abs().max(1)).max(BAND_ROWS);
        let (bands, early_band, last_band) = match locator.crossed_rows(size, &axes, 1) {
            Some(rows) if rows.length > height_of(rows) => {
                let height = height_of(rows);
                let band = |length| plan([&[rows.with_length(length)], &axes[1..]].concat());
                let (length, strides) =
                    (rows.length.div_ceil(height), rows.advance([0; 2], height));
                (Axis { length, strides }, Some(band(height)), band((rows.length - 1) % height + 1))
            }
            _ => (Axis::UNIT, None, plan(axes)),
        };
        let aligned = windows.indices.iter().all(|index| windows.window[index.axis] == 1);
        let cycles = windows.window.iter().product::<usize>() * size / BYTES_PER_CYCLE;
        let is_shared = aligned && bands.length == 1;
        let most_owners = if is_shared { locator.count.min(cycles / OWNER_CYCLES) } else { 1 };
        let owners = Split::new(most_owners, locator.count * cycles).threads;
        let operand_bytes =
            windows.operand_shape.iter().fold(size, |bytes, &n| bytes.saturating_mul(n));
        Self {
            owners,
            split: Split::new(bands.length * owners, locator.count * cycles),
            prefetches: operand_bytes > DISTANT_BYTES && owners == 1 && bands.length == 1,
            locator,
            updates: Walk::new(Axis::all(windows.index_shape, [between], size)),
            bands,
            early_band,
            last_band,
            copies: Axis::UNIT,
        }
    }

    /// Plans for several copies of a row-major operand, one after another, if that is faster, and
    /// returns their number. Each gets a slice of the updates, and the caller combines them. The
    /// number does not depend on the threads.
    pub fn use_copies(&mut self, element: ElementType, windows: &Windows) -> usize {
        let [window, operand] =
            [windows.window, windows.operand_shape].map(|shape| shape.iter().product::<usize>());
        let cycles = 2 + window * element.size() / BYTES_PER_CYCLE;
        let (updates, all_cycles) = (self.locator.count * window, self.locator.count * cycles);
        let worthwhile =
            (updates / UPDATES_PER_COPY / operand.max(1)).min(all_cycles / (4 * TASK_CYCLES));
        if worthwhile > 1 && cycles < 2 * OWNER_CYCLES && self.bands.length == 1 {
            let length = 1 << worthwhile.min(MOST_COPIES).ilog2();
            self.copies = Axis { length, strides: [(operand * element.size()) as isize] };
            (self.owners, self.split) = (1, Split::new(length, all_cycles));
        }
        self.copies.length
    }

    /// Updates `operand`. `indices` has a pointer for each index array, in the plan's order.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays, and `operand` overlaps neither
    /// itself nor any other. It holds all the copies, if the plan has several. The indices may have
    /// any values.
    pub unsafe fn run(&self, operand: *mut u8, indices: &[*const u8], updates: *const u8) {
        // SAFETY: the caller's promise; the windows of different copies, bands or owners are disjoint.
        unsafe {
            if self.locator.count == 1 {
                return self.apply(0, operand, &[self.locator.first(indices)], updates);
            }
            let pointers = Shared::new((operand, indices, updates));
            self.split.run(|parts, _| {
                let (operand, indices, updates) = pointers.get();
                for number in parts {
                    let (copy, rest) = (number % self.copies.length, number / self.copies.length);
                    let windows = part(self.locator.count, self.copies.length, copy);
                    let operand = operand.offset(self.copies.advance([0], copy)[0]);
                    let (band, owner) = (rest / self.owners, rest % self.owners);
                    self.run_as(band, owner, windows, operand, indices, updates);
                }
            });
        }
    }

    /// Applies a band of those `windows` that start in the parts of the operand that are `owner`'s.
    unsafe fn run_as(
        &self,
        band: usize,
        owner: usize,
        windows: Range<usize>,
        operand: *mut u8,
        indices: &[*const u8],
        updates: *const u8,
    ) {
        let apply_chunk = |first: usize, offsets: &mut [isize]| {
            if self.owners != 1 {
                for offset in offsets.iter_mut() {
                    let owned = *offset as usize / OWNED_BYTES % self.owners == owner;
                    *offset = if owned { *offset } else { DROPPED };
                }
            }
            if self.prefetches {
                offsets.iter().for_each(|&offset| prefetch(operand.wrapping_offset(offset)));
            }
            let mut offsets = &*offsets;
            self.updates.runs(first..first + offsets.len(), |[start], count| {
                // SAFETY: the walk stays within the updates.
                unsafe { self.apply(band, operand, &offsets[..count], updates.offset(start)) };
                offsets = &offsets[count..];
            });
        };
        // SAFETY: as in `run`.
        unsafe { self.locator.chunks(indices, windows, apply_chunk) }
    }

    /// Applies a band of the windows at `offsets`, whose updates are a run along the inner axis.
    #[inline(always)]
    unsafe fn apply(&self, band: usize, operand: *mut u8, offsets: &[isize], updates: *const u8) {
        let [stride] = self.updates.inner.strides;
        let early = self.early_band.as_ref().filter(|_| band + 1 < self.bands.length);
        let (window, [source, target]) =
            (early.unwrap_or(&self.last_band), self.bands.advance([0; 2], band));
        let (updates, operand) = (updates.wrapping_offset(source), operand.wrapping_offset(target));
        // SAFETY: the locator gives only offsets at which a window fits.
        unsafe {
            if let Window::Combined { kernel, row, rows } = window
                && rows.length == 1
            {
                return kernel(row, operand, offsets, updates, stride);
            }
            for [source, target] in kept(offsets, stride) {
                let (from, to) = (updates.offset(source), operand.offset(target));
                match window {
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

fn row_kernel(element: ElementType, combine: Combine, row: &Axis<2>) -> RowKernel {
    let contiguous = row.strides == [element.size() as isize; 2];
    match combine {
        Combine::Set => match element.size() {
            1 => combine_rows::<u8, Replace>,
            2 => combine_rows::<u16, Replace>,
            4 => combine_rows::<u32, Replace>,
            _ => combine_rows::<u64, Replace>,
        },
        // The gradient of every gather is one of these, so they get the widest vectors.
        Combine::Add if contiguous && element == ElementType::F32 => {
            for_isa!(S => add_rows::<S, f32>)
        }
        Combine::Add if contiguous && element == ElementType::F64 => {
            for_isa!(S => add_rows::<S, f64>)
        }
        Combine::Add if contiguous && element == ElementType::BF16 => {
            for_isa!(S => add_half_rows::<S>)
        }
        Combine::Add => for_element!(wrapping element, T => combine_rows::<T, Plus>),
        Combine::Mul => for_element!(wrapping element, T => combine_rows::<T, Times>),
        Combine::Min => for_element!(element, T => combine_rows::<T, Least>),
        Combine::Max => for_element!(element, T => combine_rows::<T, Greatest>),
    }
}

#[inline(always)]
unsafe fn combine_rows<T: Number, O: Operation>(
    row: &Axis<2>,
    operand: *mut u8,
    offsets: &[isize],
    updates: *const u8,
    stride: isize,
) {
    let combine = |[source, target]: [isize; 2]| {
        // SAFETY: the offsets are within a row of the updates and of the operand.
        unsafe {
            let place = operand.offset(target).cast::<T>();
            place.write(O::apply(place.read(), updates.offset(source).cast::<T>().read()));
        }
    };
    let (row, unit) = (*row, [size_of::<T>() as isize; 2]);
    if row.length == 1 {
        return kept(offsets, stride).for_each(combine);
    }
    for start in kept(offsets, stride) {
        let along =
            |row: Axis<2>| (0..row.length).for_each(|step| combine(row.advance(start, step)));
        // With constant strides the compiler vectorises the row.
        if row.strides == unit {
            along(Axis { strides: unit, ..row });
        } else {
            along(row);
        }
    }
}

unsafe fn add_half_rows<S: Isa>(
    row: &Axis<2>,
    operand: *mut u8,
    offsets: &[isize],
    updates: *const u8,
    stride: isize,
) {
    // SAFETY: `for_isa!` chose `S`, and the rest is the caller's promise.
    unsafe {
        vectorized!(_ = S => combine_rows::<half::bf16, Plus>(row, operand, offsets, updates, stride))
    }
}

unsafe fn add_rows<S: Isa, T: SimdFloatElement>(
    row: &Axis<2>,
    operand: *mut u8,
    offsets: &[isize],
    updates: *const u8,
    stride: isize,
) {
    // SAFETY: `for_isa!` chose `S`, and the vectors cover a contiguous row of both arrays.
    unsafe {
        vectorized!(simd = S => {
            let (lanes, bytes) = (T::Native::<S>::LEN, size_of::<T::Native<S>>());
            let (vectors, rest) = (row.length / lanes, row.length % lanes);
            macro_rules! add {
                ($start:expr, $vector:expr, $count:expr) => {{
                    let from = updates.offset($start[0]).add($vector * bytes);
                    let to = operand.offset($start[1]).add($vector * bytes);
                    let update: T::Native<S> = load_first(simd, from, $count);
                    store_first(load_first::<S, T::Native<S>>(simd, to, $count) + update, to, $count);
                }};
            }
            if row.length <= lanes {
                let count = row.length;
                for start in kept(offsets, stride) {
                    add!(start, 0, count);
                }
                return;
            }
            for start in kept(offsets, stride) {
                for vector in 0..vectors {
                    add!(start, vector, lanes);
                }
                if rest != 0 {
                    add!(start, vectors, rest);
                }
            }
        })
    }
}

/// Where each window that is not dropped starts in the updates and in the operand.
#[inline(always)]
fn kept(offsets: &[isize], stride: isize) -> impl Iterator<Item = [isize; 2]> {
    let starts =
        offsets.iter().enumerate().map(move |(index, &offset)| [index as isize * stride, offset]);
    starts.filter(|&[_, offset]| offset != DROPPED)
}
