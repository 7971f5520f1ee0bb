//! Arrays that hold one value, and the choice of a new array's dtype and device.

use super::default_float;
use crate::array::Spec;
use crate::axes::resolve_shape;
use crate::error::{OrRaise, on_behalf_of_caller};
use crate::jit::fused;
use crate::lax::{self, broadcast_trailing, splat};
use crate::{Array, ArrayType, DType, Device, Operand, Result, Shape};

/// The dtype and the device of a new array.
///
/// A function that takes these also takes a [`DType`], a [`Device`], an `Option<Device>`, or a
/// dtype and a device as a pair. `None` is the same as naming no device, so the `device()` of
/// another array works both eagerly and during a trace.
///
/// ```
/// use jax::prelude::*;
///
/// let x = jnp::zeros_with([2], DType::I8);
/// assert_eq!(jnp::ones_with([3], (x.dtype(), x.device())).to_string(), "[1 1 1]");
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct CreationOptions {
    /// The default depends on the function.
    pub dtype: Option<DType>,
    /// The device to commit the array to.
    pub device: Option<Device>,
}

impl From<DType> for CreationOptions {
    fn from(dtype: DType) -> Self {
        (dtype, None).into()
    }
}

impl From<Device> for CreationOptions {
    fn from(device: Device) -> Self {
        Some(device).into()
    }
}

impl From<Option<Device>> for CreationOptions {
    fn from(device: Option<Device>) -> Self {
        Self { dtype: None, device }
    }
}

impl<D: Into<Option<Device>>> From<(DType, D)> for CreationOptions {
    fn from((dtype, device): (DType, D)) -> Self {
        Self { dtype: Some(dtype), device: device.into() }
    }
}

impl CreationOptions {
    /// Runs `make` on the device, and gives it the dtype that was asked for, if any.
    #[track_caller]
    pub(super) fn create(self, make: impl FnOnce(Option<DType>) -> Array) -> Array {
        on_behalf_of_caller(|| {
            let make = || make(self.dtype.map(DType::granted));
            let Some(device) = self.device else { return make() };
            crate::with_default_device(&device, make).to_device(device).or_raise()
        })
    }
}

impl Array {
    /// The array committed to `device`, as by [`device_put`](crate::device_put). With `None` it is
    /// unchanged, which also works during a trace.
    ///
    /// ```
    /// let cpu = jax::devices_of("cpu")?[0];
    /// assert_eq!(jax::array![1, 2].to_device(cpu)?.device(), Some(cpu));
    /// # Ok::<(), jax::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for `device_put`.
    pub fn to_device(&self, device: impl Into<Option<Device>>) -> Result<Self> {
        device.into().map_or_else(|| Ok(self.clone()), |device| crate::device_put(self, &device))
    }
}

/// `x` as an [`Array`].
///
/// ```
/// assert_eq!(jax::jnp::asarray(ndarray::array![1, 2]).to_string(), "[1 2]");
/// ```
#[track_caller]
pub fn asarray(x: impl Operand) -> Array {
    x.to_array()
}

/// [`asarray`] with a dtype or a device.
///
/// ```
/// assert_eq!(jax::jnp::asarray_with(2, jax::DType::F16).to_string(), "2.0");
/// ```
#[track_caller]
pub fn asarray_with(x: impl Operand, options: impl Into<CreationOptions>) -> Array {
    full_with(x.unsettled().shape(), x, options)
}

/// An array filled with `value`, which may itself be an array that broadcasts to `shape`.
///
/// ```
/// assert_eq!(jax::jnp::full([3], 0.5).to_string(), "[0.5 0.5 0.5]");
/// ```
#[track_caller]
pub fn full(shape: impl Shape, value: impl Operand) -> Array {
    broadcast_trailing(&value.to_array(), &resolve_shape(&shape.integers()).or_raise())
}

/// [`full`] with a dtype or a device.
///
/// ```
/// assert_eq!(jax::jnp::full_with([2], 7, jax::DType::F32).to_string(), "[7. 7.]");
/// ```
#[track_caller]
pub fn full_with(
    shape: impl Shape,
    value: impl Operand,
    options: impl Into<CreationOptions>,
) -> Array {
    let value = value.unsettled();
    options.into().create(|dtype| match dtype {
        Some(dtype) => full(shape, lax::cast(&value, dtype, false)),
        None => full(shape, value),
    })
}

#[track_caller]
fn filled(shape: &[i128], value: f64, options: CreationOptions) -> Array {
    options.create(|dtype| {
        let shape = resolve_shape(shape).or_raise();
        splat(&Spec::new(ArrayType::new(dtype.unwrap_or_else(default_float), &shape), false), value)
    })
}

/// Floating-point zeros.
///
/// ```
/// assert_eq!(jax::jnp::zeros([2, 3]).ty().to_string(), "float32[2,3]");
/// ```
#[track_caller]
pub fn zeros(shape: impl Shape) -> Array {
    zeros_with(shape, None)
}

/// [`zeros`] with a dtype or a device.
///
/// ```
/// assert_eq!(jax::jnp::zeros_with(2, jax::DType::I32).to_string(), "[0 0]");
/// ```
#[track_caller]
pub fn zeros_with(shape: impl Shape, options: impl Into<CreationOptions>) -> Array {
    filled(&shape.integers(), 0.0, options.into())
}

/// Floating-point ones.
///
/// ```
/// assert_eq!(jax::jnp::ones(2).to_string(), "[1. 1.]");
/// ```
#[track_caller]
pub fn ones(shape: impl Shape) -> Array {
    ones_with(shape, None)
}

/// [`ones`] with a dtype or a device.
///
/// ```
/// assert_eq!(jax::jnp::ones_with(2, jax::DType::U8).to_string(), "[1 1]");
/// ```
#[track_caller]
pub fn ones_with(shape: impl Shape, options: impl Into<CreationOptions>) -> Array {
    filled(&shape.integers(), 1.0, options.into())
}

/// An array of the type of `x` and on its device, filled with `value`.
///
/// ```
/// assert_eq!(jax::jnp::full_like(jax::array![4.0, 5.0], 7).to_string(), "[7. 7.]");
/// ```
#[track_caller]
pub fn full_like(x: impl Operand, value: impl Operand) -> Array {
    let (x, mut value) = (x.to_array(), value.unsettled());
    // The fused function would not see the value, and so would check it when it runs.
    if value.is_weak() && value.dtype().is_integer() && x.dtype().is_integer() {
        value = lax::adopt(&value, x.dtype(), true);
    }
    fused((), [x, value], |(), [x, value]| lax::full_like(x, value))
}

/// Zeros of the type of `x`, on its device.
///
/// ```
/// assert_eq!(jax::jnp::zeros_like(jax::array![4, 5]).to_string(), "[0 0]");
/// ```
#[track_caller]
pub fn zeros_like(x: impl Operand) -> Array {
    full_like(x, 0)
}

/// Ones of the type of `x`, on its device.
///
/// ```
/// assert_eq!(jax::jnp::ones_like(jax::array![4, 5]).to_string(), "[1 1]");
/// ```
#[track_caller]
pub fn ones_like(x: impl Operand) -> Array {
    full_like(x, 1)
}

// An array is never uninitialised, and a second handle to one is as good as a copy.
pub use {asarray as copy, zeros as empty, zeros_like as empty_like, zeros_with as empty_with};
