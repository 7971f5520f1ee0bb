//! The forms in which users name axes and shapes.

use std::ops::RangeFull;

use smallvec::SmallVec;

use crate::error::{Result, ensure, error};
use crate::shape::Dims;
use crate::{ArrayType, rules};

type Integers = SmallVec<[i128; 4]>;

/// Any of Rust's integer types up to 64 bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an integer on the host",
    label = "shapes and axes must be known while tracing",
    note = "use a Rust integer, such as `x.shape()[0]` or a `usize` argument"
)]
pub trait Integer: Copy {
    #[doc(hidden)]
    fn widened(self) -> i128;
}

/// A shape: an integer, or an array, slice, `Vec` or tuple of integers. `()` has no axes.
///
/// In `reshape`, one length may be `-1`, and is then inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape or a list of axes",
    note = "write `[2, 3]` or `(n, -1)`; the numbers must be known while tracing, so none can be an `Array`"
)]
pub trait Shape {
    #[doc(hidden)]
    fn integers(&self) -> Integers;
}

/// The axes to reduce: `..` for all, an integer, a list of integers, or any of those in [`Keep`].
/// Negative axes count from the end.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name axes",
    note = "write `..` for all axes, `0`, `[0, -1]` or `Keep(-1)`",
    note = "for the elementwise maximum or minimum of two arrays, use `maximum` or `minimum`"
)]
pub trait Axes {
    #[doc(hidden)]
    fn selection(&self) -> AxisSelection;
}

/// Keeps the reduced axes, with length 1, so that the result broadcasts against the operand.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(jnp::ones([2, 3]).sum(Keep(-1)).shape(), [2, 1]);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Keep<A>(pub A);

#[doc(hidden)]
#[derive(Clone, Hash)]
pub struct AxisSelection {
    /// `None` for all.
    pub(crate) axes: Option<Integers>,
    pub(crate) keep: bool,
}

impl AxisSelection {
    /// The axes of `ty`, increasing.
    pub(crate) fn resolve(&self, ty: &ArrayType) -> Result<Dims> {
        let Some(axes) = &self.axes else { return Ok((0..ty.ndim()).collect()) };
        let mut axes = resolve_axes(axes, ty.ndim(), ty)?;
        axes.sort_unstable();
        Ok(axes)
    }
}

/// `axis` as one of `rank` axes. `ty` is the operand, for the error.
pub(crate) fn resolve_axis(axis: i128, rank: usize, ty: &ArrayType) -> Result<usize> {
    rules::axis(axis, rank).ok_or_else(|| error!(Type, "axis {axis} is out of range for {ty}"))
}

/// As [`resolve_axis`] for distinct axes, keeping their order.
pub(crate) fn resolve_axes(axes: &[i128], rank: usize, ty: &ArrayType) -> Result<Dims> {
    let mut resolved = Dims::new();
    for &axis in axes {
        let axis = resolve_axis(axis, rank, ty)?;
        ensure!(!resolved.contains(&axis), "axis {axis} of {ty} is named twice in {axes:?}");
        resolved.push(axis);
    }
    Ok(resolved)
}

pub(crate) fn resolve_shape(shape: &[i128]) -> Result<Dims> {
    // Collecting results would take a twentieth of a small call.
    let mut lengths = Dims::new();
    for &length in shape {
        let negative = |_| error!(Type, "shape {shape:?} has a negative length");
        lengths.push(usize::try_from(length).map_err(negative)?);
    }
    Ok(lengths)
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl Integer for $integer {
            fn widened(self) -> i128 {
                self as i128
            }
        }

        #[diagnostic::do_not_recommend]
        impl Shape for $integer {
            fn integers(&self) -> Integers {
                smallvec::smallvec![self.widened()]
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

#[diagnostic::do_not_recommend]
impl<I: Integer> Shape for [I] {
    fn integers(&self) -> Integers {
        self.iter().map(|integer| integer.widened()).collect()
    }
}

#[diagnostic::do_not_recommend]
impl<I: Integer, const N: usize> Shape for [I; N] {
    fn integers(&self) -> Integers {
        self[..].integers()
    }
}

#[diagnostic::do_not_recommend]
impl<I: Integer> Shape for Vec<I> {
    fn integers(&self) -> Integers {
        self[..].integers()
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape + ?Sized> Shape for &S {
    fn integers(&self) -> Integers {
        (**self).integers()
    }
}

macro_rules! tuples {
    ($(($($integer:ident $index:tt),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($integer: Integer),*> Shape for ($($integer,)*) {
            fn integers(&self) -> Integers {
                Integers::from_slice(&[$(self.$index.widened()),*])
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}

#[diagnostic::do_not_recommend]
impl<S: Shape> Axes for S {
    fn selection(&self) -> AxisSelection {
        AxisSelection { axes: Some(self.integers()), keep: false }
    }
}

#[diagnostic::do_not_recommend]
impl Axes for AxisSelection {
    fn selection(&self) -> AxisSelection {
        self.clone()
    }
}

impl Axes for RangeFull {
    fn selection(&self) -> AxisSelection {
        AxisSelection { axes: None, keep: false }
    }
}

impl<A: Axes> Axes for Keep<A> {
    fn selection(&self) -> AxisSelection {
        AxisSelection { keep: true, ..self.0.selection() }
    }
}
