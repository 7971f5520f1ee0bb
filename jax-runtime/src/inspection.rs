//! The array API standard's inspection object.

use crate::config::X64;
use crate::dtype::Kind;
use crate::jnp::{DTypeKind, isdtype};
use crate::shape::MAX_RANK;
use crate::{DType, Device, Result};

/// Answers the array API standard's questions about this library. See [`array_namespace_info`].
#[derive(Clone, Copy, Debug)]
pub struct NamespaceInfo(());

/// What works under every transformation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// False, since a mask can index only outside a trace.
    pub boolean_indexing: bool,
    /// False, since in a trace such functions need a size.
    pub data_dependent_shapes: bool,
    /// The most axes of an array.
    pub max_dimensions: usize,
}

/// The dtypes that new arrays have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultDTypes {
    /// For real floating-point numbers.
    pub real_floating: DType,
    /// For complex numbers.
    pub complex_floating: DType,
    /// For integers.
    pub integral: DType,
    /// For indices, such as those of `argmax`.
    pub indexing: DType,
}

/// The array API standard's `__array_namespace_info__`.
///
/// ```
/// use jax::DType;
/// use jax::jnp::DTypeKind;
///
/// let info = jax::array_namespace_info();
/// assert_eq!(info.default_device(), None);
/// assert_eq!(info.devices()?, jax::devices()?);
/// assert_eq!(info.default_dtypes().real_floating, DType::F32);
/// assert_eq!(info.dtypes(Some(DTypeKind::ComplexFloating)), [DType::C64, DType::C128]);
/// assert_eq!(info.capabilities().max_dimensions, 64);
/// # Ok::<(), jax::Error>(())
/// ```
pub fn array_namespace_info() -> NamespaceInfo {
    NamespaceInfo(())
}

impl NamespaceInfo {
    /// `None`: a new array is committed to no device, and follows the arrays that it meets.
    pub fn default_device(self) -> Option<Device> {
        None
    }

    /// The same as [`devices`](crate::devices).
    ///
    /// # Errors
    ///
    /// If the default platform does not load.
    pub fn devices(self) -> Result<Vec<Device>> {
        crate::devices()
    }

    /// The dtypes of one kind, or all of them.
    pub fn dtypes(self, kind: Option<DTypeKind>) -> Vec<DType> {
        DType::ALL
            .into_iter()
            .filter(|&dtype| kind.is_none_or(|kind| isdtype(dtype, kind)))
            .collect()
    }

    /// The defaults under the current settings.
    pub fn default_dtypes(self) -> DefaultDTypes {
        let [real_floating, complex_floating, integral] =
            [Kind::Float, Kind::Complex, Kind::Integer].map(|kind| kind.default_dtype(X64.get()));
        DefaultDTypes { real_floating, complex_floating, integral, indexing: integral }
    }

    /// Which of the standard's optional features there are.
    pub fn capabilities(self) -> Capabilities {
        Capabilities {
            boolean_indexing: false,
            data_dependent_shapes: false,
            max_dimensions: MAX_RANK,
        }
    }
}
