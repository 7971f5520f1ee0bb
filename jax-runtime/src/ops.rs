//! Reductions over segments: groups of rows that an array of integers names.

use crate::error::require;
use crate::ir::Reducer;
use crate::jit::fused;
use crate::jnp::{self, neutral};
use crate::shape::concatenated;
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
    // A negative id would wrap.
    let fits =
        ids.dtype().is_unsigned() || ids.dtype().integer_range().contains(&(segments as i128));
    let ids = if fits { ids } else { ids.astype(DType::I64) };
    let ids = if ids.dtype().is_unsigned() { ids } else { jnp::where_(ids.lt(0), segments, &ids) };
    // A 16-bit total would soon stop growing.
    let wide =
        if data.dtype().is_float() { data.dtype().promote(DType::F32) } else { data.dtype() };
    let place = start.astype(wide).at(ids);
    let combined = match reducer {
        Reducer::Max => place.max(&data),
        Reducer::Min => place.min(&data),
        Reducer::Product => place.multiply(&data),
        _ => place.add(&data),
    };
    combined.astype(data.dtype())
}
