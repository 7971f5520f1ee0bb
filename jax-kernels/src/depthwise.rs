//! Contractions with one column in each group and a short depth, as depthwise convolutions are.
//!
//! The lanes run along the groups, and each sum stays in a register until it is whole.

use std::ops::Range;

use fearless_simd::{Simd, SimdFloat};

use crate::lanes::{Isa, for_isa, load_first, store_first, vectorized};
use crate::strided::{Axis, Shared, Split, Walk, row_major};
use crate::{ContractionLayout, ElementType};

/// A longer sum of `f32` values would gather too much rounding error.
const MOST_DEPTH: usize = 64;
/// Fewer groups than fill this would leave most of a vector empty.
const FEWEST_BYTES: usize = 32;
/// So many rows share each load from `rhs`.
const ROWS: usize = 4;

/// The starts of `lhs`, `rhs` and the result.
type Pointers = (*const u8, *const u8, *mut u8);

/// A planned contraction whose groups are neighbours in both operands. It needs no scratch.
#[derive(Clone, Debug)]
pub struct Depthwise {
    kernel: unsafe fn(&Self, Range<usize>, Pointers),
    /// With the strides of `lhs` and of the result.
    rows: Walk<2>,
    /// For each term of a sum, its offsets in `lhs` and `rhs`.
    terms: Vec<[isize; 2]>,
    groups: usize,
    split: Split,
}

impl Depthwise {
    /// Whether this kernel is the best for sums of `depth` terms in so many groups.
    pub fn suits(element: ElementType, depth: usize, groups: usize) -> bool {
        matches!(element, ElementType::F32 | ElementType::F64)
            && depth <= MOST_DEPTH
            && groups * element.size() >= FEWEST_BYTES
    }

    /// Plans the sums.
    ///
    /// # Panics
    /// Unless the kernel [suits](Self::suits) the layout, which has one column and dense groups.
    pub fn new(element: ElementType, layout: &ContractionLayout) -> Self {
        let ContractionLayout { rows, depth, groups, columns, lhs_strides, rhs_strides } = *layout;
        let (row_strides, rest) = lhs_strides.split_at(rows.len());
        let (depth_strides, group_stride) = rest.split_at(depth.len());
        assert!(
            Self::suits(element, depth.iter().product(), groups)
                && (columns, group_stride[0], rhs_strides[1]) == (1, 1, 1),
            "a depthwise contraction cannot have {layout:?} of {element:?}"
        );
        let walk = |shape: &[usize], lhs: &[isize], step: isize| {
            let other = Vec::from_iter(row_major(shape).iter().map(|stride| stride * step));
            Walk::new(Axis::all(shape, [lhs, &other], element.size()))
        };
        let rows = walk(rows, row_strides, groups as isize);
        let (depth, mut terms) = (walk(depth, depth_strides, rhs_strides[0]), Vec::new());
        depth.each(0..depth.length, |offsets| terms.push(offsets));
        let cycles =
            rows.length.saturating_mul(depth.length * (groups * element.size()).div_ceil(64));
        Self {
            kernel: for_isa!(S => match element {
                ElementType::F32 => Self::fill::<S, <S as Simd>::f32s>,
                _ => Self::fill::<S, <S as Simd>::f64s> as unsafe fn(&Self, Range<usize>, Pointers),
            }),
            split: Split::new(rows.length, cycles),
            rows,
            terms,
            groups,
        }
    }

    /// Writes the row-major result. Each pointer is that of its view's element at index zero.
    ///
    /// # Safety
    /// The views are valid, and the result overlaps neither operand.
    pub unsafe fn run(&self, lhs: *const u8, rhs: *const u8, result: *mut u8) {
        let pointers = Shared::new((lhs, rhs, result));
        // SAFETY: the caller's promise, `for_isa!` chose the kernel, and each task has its own rows.
        self.split.run(|rows, _| unsafe { (self.kernel)(self, rows, pointers.get()) });
    }

    /// # Safety
    /// As for `run`. The processor has the instruction set `S`, and `V` has the planned elements.
    unsafe fn fill<S: Isa, V: SimdFloat<S>>(&self, rows: Range<usize>, pointers: Pointers) {
        // SAFETY: the caller's promise, and the walk stays within the views.
        unsafe {
            vectorized!(simd = S => self.rows.runs(
                rows,
                #[inline(always)]
                |start, count| {
                    for row in (0..count).step_by(ROWS) {
                        let first = self.rows.inner.advance(start, row);
                        match count - row {
                            1 => self.fill_rows::<S, V, 1>(simd, first, pointers),
                            2 => self.fill_rows::<S, V, 2>(simd, first, pointers),
                            3 => self.fill_rows::<S, V, 3>(simd, first, pointers),
                            _ => self.fill_rows::<S, V, ROWS>(simd, first, pointers),
                        }
                    }
                },
            ))
        }
    }

    /// Fills `N` neighbouring rows, of which the first is at the given offsets.
    #[inline(always)]
    unsafe fn fill_rows<S: Isa, V: SimdFloat<S>, const N: usize>(
        &self,
        simd: S,
        first: [isize; 2],
        (lhs, rhs, result): Pointers,
    ) {
        for group in (0..self.groups).step_by(V::LEN) {
            let (lanes, start) = (V::LEN.min(self.groups - group), group * size_of::<V::Element>());
            let mut sums = [V::splat(simd, V::Element::default()); N];
            // SAFETY: each row has `lanes` groups from `start` on, in each of the three arrays.
            unsafe {
                for &[left, right] in &self.terms {
                    let weights: V = load_first(simd, rhs.offset(right).add(start), lanes);
                    for (row, sum) in sums.iter_mut().enumerate() {
                        let [offset, _] = self.rows.inner.advance(first, row);
                        let x: V = load_first(simd, lhs.offset(offset + left).add(start), lanes);
                        *sum = x.mul_add(weights, *sum);
                    }
                }
                for (row, &sum) in sums.iter().enumerate() {
                    let [_, offset] = self.rows.inner.advance(first, row);
                    store_first(sum, result.offset(offset).add(start), lanes);
                }
            }
        }
    }
}
