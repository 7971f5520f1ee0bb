//! Reductions over segments: groups of rows that an array of integers names.

use crate::error::require;
use crate::ir::{OutOfBounds, Reducer, Window};
use crate::jit::fused;
use crate::jnp::neutral;
use crate::lax::{cast, index_dtype, scatter_windows};
use crate::shape::{concatenated, replaced};
use crate::{Array, DType, Operand};

macro_rules! segment_reductions {
    ($($(#[$doc:meta])* $name:ident $reducer:ident $shown:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// `ids` has the leading axes of `data`. One outside `0..segments` is left out.
        ///
        /// ```
        /// use jax::array;
        ///
        #[doc = concat!("let result = jax::ops::", stringify!($name), "(array![2, 7, 3], array![0, 1, 0], 2);")]
        #[doc = concat!("assert_eq!(result.to_string(), ", stringify!($shown), ");")]
        /// ```
        #[track_caller]
        pub fn $name(data: impl Operand, ids: impl Operand, segments: usize) -> Array {
            let parameters = (stringify!($name), Reducer::$reducer, segments);
            fused(parameters, [data.to_array(), ids.to_array()], reduce_segments)
        }
    )*};
}

segment_reductions! {
    /// The sum of the rows of `data` that have each id.
    segment_sum Sum "[5 7]";
    /// The product of the rows of `data` that have each id.
    segment_prod Product "[6 7]";
    /// The maximum of the rows of `data` that have each id, or the lowest value if none has.
    segment_max Max "[3 7]";
    /// The minimum of the rows of `data` that have each id, or the highest value if none has.
    segment_min Min "[2 7]";
}

fn reduce_segments(
    (name, reducer, segments): (&str, Reducer, usize),
    [data, ids]: [Array; 2],
) -> Array {
    require!(
        ids.dtype().is_integer() && data.shape().starts_with(ids.shape()),
        "{name}: the ids must be integers with the leading axes of {}, got {}",
        data.ty(),
        ids.ty()
    );
    let shape = concatenated(&[&[segments], &data.shape()[ids.ndim()..]]);
    let start = neutral(reducer, data.dtype()).astype(data.dtype()).broadcast_to(&*shape);
    if segments == 0 || data.size() == 0 {
        return start;
    }
    // A 16-bit total would soon stop growing, and booleans combine as 0 and 1.
    let wide = match data.dtype() {
        DType::Bool => DType::I32,
        dtype if dtype.is_float() => dtype.promote(DType::F32),
        dtype => dtype,
    };
    // Unlike `at`, the primitive leaves out a negative id, so the ids need no pass of their own.
    let ids = cast(&ids, index_dtype(&start, [&ids]), false);
    let sizes = replaced(&shape, 0, 1);
    let rows = data.astype(wide).reshape(&*concatenated(&[ids.shape(), &sizes]));
    let window =
        Window { axes: [0][..].into(), sizes, out_of_bounds: OutOfBounds::Drop, unique: false };
    scatter_windows(&start.astype(wide), &rows, &[ids], window, Some(reducer)).astype(data.dtype())
}
