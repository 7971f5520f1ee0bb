//! The axes of a batch of products, and the ways to rearrange them.

use super::{LHS, MatmulLayout, OUT, RHS};
use crate::ElementType;
use crate::strided::{Axis, merge, positions};

/// A batch of products, with strides in bytes. An array's stride is 0 along an axis that it lacks.
#[derive(Clone, Debug)]
pub(super) struct Product {
    /// The bytes in an element of each array.
    pub sizes: [usize; 3],
    pub batch: Vec<Axis<3>>,
    pub rows: Axis<3>,
    pub depth: Axis<3>,
    pub columns: Axis<3>,
    pub accumulate: bool,
}

impl Product {
    pub fn new(element: ElementType, layout: &MatmulLayout) -> Self {
        let result = if element == ElementType::BF16 { ElementType::F32 } else { element };
        let sizes = [element, element, result].map(ElementType::size);
        let in_bytes = |Axis { length, strides }: Axis<3>| Axis {
            length,
            strides: [LHS, RHS, OUT]
                .map(|array| strides[array].wrapping_mul(sizes[array] as isize)),
        };
        let strides = [layout.lhs_strides, layout.rhs_strides, layout.result_strides];
        let [lhs, rhs, out] =
            strides.map(|strides| strides.split_last_chunk().expect("a matrix has two strides"));
        // The other lengths of an empty result may be too large to multiply together.
        let empty = layout.m == 0 || layout.n == 0 || layout.batch.contains(&0);
        let [m, k, n] = if empty { [0; 3] } else { [layout.m, layout.k, layout.n] };
        let batch = if empty {
            Vec::new()
        } else {
            let in_elements = Axis::all(layout.batch, [lhs.0, rhs.0, out.0], 1);
            merge(in_elements.into_iter().map(in_bytes).collect())
        };
        // An axis that is never stepped along counts as contiguous.
        let axis = |length, strides, unit| {
            in_bytes(Axis { length, strides: if length > 1 { strides } else { unit } })
        };
        let ([lhs_row, lhs_depth], [rhs_depth, rhs_column], [out_row, out_column]) =
            (*lhs.1, *rhs.1, *out.1);
        Self {
            sizes,
            batch,
            rows: axis(m, [lhs_row, 0, out_row], [1, 0, 1]),
            depth: axis(k, [lhs_depth, rhs_depth, 0], [1, 1, 0]),
            columns: axis(n, [0, rhs_column, out_column], [0, 1, 1]),
            accumulate: layout.accumulate,
        }
    }

    pub fn transposed(&self) -> Self {
        let swap = |mut axis: Axis<3>| {
            axis.strides.swap(LHS, RHS);
            axis
        };
        Self {
            batch: self.batch.iter().copied().map(swap).collect(),
            rows: swap(self.columns),
            depth: swap(self.depth),
            columns: swap(self.rows),
            ..*self
        }
    }

    /// Stacks the left operands of a batch that shares its right one, where the strides allow.
    pub fn with_batch_in_rows(mut self) -> Self {
        if let Some(last) = self.batch.last()
            && last.strides[RHS] == 0
            && let Some(rows) = last.join(self.rows)
        {
            self.rows = rows;
            self.batch.pop();
        }
        self
    }

    pub fn count(&self) -> usize {
        positions(&self.batch)
    }

    pub fn is_contiguous(&self, axis: Axis<3>, array: usize) -> bool {
        axis.strides[array] == self.sizes[array] as isize
    }
}
