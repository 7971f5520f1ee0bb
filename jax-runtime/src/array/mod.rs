//! The array handle: what it holds, and what it can tell without computing.

mod bounds;
mod bucket;
mod convert;
mod literal;
pub(crate) mod message;
mod operand;
mod placement;

use std::fmt;

use smallvec::SmallVec;

pub(crate) use bounds::{Bounds, PackedBounds};
pub use bucket::{Buckets, pad_to_bucket};
pub use literal::from_literal;
pub use operand::Operand;
pub(crate) use operand::with_scalar_types;
pub(crate) use placement::Placement;
pub use placement::block_until_ready;

use crate::backend::Buffer;
use crate::dtype::{Firmness, Number, Promotable, Scalar};
use crate::host_view::HostView;
use crate::ir::{Format, Value};
use crate::trace::{self, TraceId};
use crate::{ArrayType, DType, Device};

/// An immutable n-dimensional array: a cheaply cloned handle to data on a device, or to a value
/// in a trace.
///
/// Operators mean what they mean in Rust, elementwise and with NumPy's broadcasting.
///
/// ```
/// use jax::prelude::*;
///
/// let m = jnp::arange(9.0).reshape([3, 3]);
/// assert_eq!(m.ty().to_string(), "float32[3,3]");
/// assert_eq!((m.sum(0) + 1.0).to_string(), "[10. 13. 16.]");
/// ```
///
/// As a type, `Array![f32; batch, 3]` is an `Array` whose dtype and shape [`#[jit]`](macro@crate::jit)
/// checks, at compile time where it can.
///
/// # Panics
///
/// An operation whose shapes or dtypes do not fit panics at the caller's line.
#[derive(Clone)]
pub struct Array {
    pub(crate) spec: Spec,
    pub(crate) storage: Storage,
}

pub(crate) type Arrays = SmallVec<[Array; 2]>;

/// All that a trace knows of an array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Spec {
    pub ty: ArrayType,
    pub strength: Strength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Strength {
    Strong,
    /// Takes the dtype of the array that it meets.
    Weak,
    /// A Rust number on its way into an operation. Users never hold one.
    Host,
}

#[derive(Clone)]
pub(crate) enum Storage {
    /// A number that has no need of a device. One made during a trace is a `literal`, and becomes
    /// part of the graph; any other is an input, so that a new value does not make a new graph.
    Scalar {
        scalar: Scalar,
        literal: bool,
    },
    Buffer {
        buffer: Buffer,
        placement: Placement,
    },
    Tracer {
        trace: TraceId,
        value: Value,
        bounds: PackedBounds,
    },
}

impl Spec {
    pub fn new(ty: ArrayType, weak: bool) -> Self {
        let weak = weak && ty.dtype != DType::Bool;
        Self { ty, strength: if weak { Strength::Weak } else { Strength::Strong } }
    }

    pub fn is_weak(&self) -> bool {
        self.strength != Strength::Strong
    }

    pub fn with_shape(&self, shape: &[usize]) -> Self {
        Self::new(self.ty.with_shape(shape), self.is_weak())
    }

    pub fn promotable(&self) -> Promotable {
        let firmness = match self.strength {
            Strength::Strong => Firmness::Strong,
            Strength::Weak if self.ty.ndim() > 0 => Firmness::WeakArray,
            Strength::Weak => Firmness::WeakScalar,
            Strength::Host => Firmness::Host,
        };
        Promotable { dtype: self.ty.dtype, firmness }
    }
}

impl Array {
    /// What fills a place that is about to be written.
    pub(crate) const FALSE: Self = Self {
        spec: Spec {
            ty: ArrayType { dtype: DType::Bool, shape: SmallVec::new_const() },
            strength: Strength::Strong,
        },
        storage: Storage::Scalar { scalar: Scalar::FALSE, literal: false },
    };

    /// The dtype and shape.
    pub fn ty(&self) -> &ArrayType {
        &self.spec.ty
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.ty().dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.ty().shape()
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.ty().ndim()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.ty().size()
    }

    /// Whether the array came from Rust numbers alone, and so takes the dtype of an array that it meets.
    ///
    /// ```
    /// use jax::prelude::*;
    ///
    /// let half = Array::from(0.5);
    /// assert!(half.is_weak());
    /// assert_eq!((half * jnp::ones([2]).astype(DType::F16)).dtype(), DType::F16);
    /// ```
    pub fn is_weak(&self) -> bool {
        self.spec.is_weak()
    }

    /// The device that holds the data, or `None` for a value in a trace and for an array that is
    /// [on several](Self::sharding).
    pub fn device(&self) -> Option<Device> {
        match &self.storage {
            Storage::Buffer { placement, .. } => Some(placement.device).filter(|x| !x.is_group()),
            Storage::Scalar { .. } if !trace::is_active() => crate::default_device().ok(),
            Storage::Scalar { .. } | Storage::Tracer { .. } => None,
        }
    }

    pub(crate) fn from_scalar(scalar: Scalar, weak: bool) -> Self {
        let storage = Storage::Scalar { scalar, literal: trace::is_active() };
        Self { spec: Spec::new(ArrayType::scalar(scalar.dtype()), weak), storage }
    }

    /// The array's value, if it is a number that is part of the current trace.
    pub(crate) fn literal(&self) -> Option<Scalar> {
        match self.storage {
            Storage::Scalar { scalar, literal: true } => Some(scalar),
            _ => None,
        }
    }

    /// The array's value, if it is a number that is held on the host.
    pub(crate) fn known_number(&self) -> Option<Number> {
        let Storage::Scalar { scalar, .. } = self.storage else { return None };
        Some(scalar.number())
    }

    /// The array's value, if it is a Rust integer on its way into an operation.
    pub(crate) fn host_integer(&self) -> Option<i128> {
        match (self.spec.strength, self.known_number()?) {
            (Strength::Host, Number::Integer(integer)) => Some(integer),
            _ => None,
        }
    }

    pub(crate) fn is_in_host_buffer(&self) -> bool {
        matches!(self.storage, Storage::Buffer { buffer: Buffer::Host(_), .. })
    }

    pub(crate) fn is_tracer(&self) -> bool {
        matches!(self.storage, Storage::Tracer { .. })
    }

    /// Whether the array is weak, and of a kind whose values `dtype` can stand for.
    pub(crate) fn adapts_to(&self, dtype: DType) -> bool {
        self.is_weak() && self.dtype().kind() <= dtype.kind()
    }

    pub(crate) fn with_weakness(self, weak: bool) -> Self {
        Self { spec: Spec::new(self.spec.ty, weak), ..self }
    }

    /// Converts a number that is held on the host, without an operation.
    pub(crate) fn cast_on_host(&self, dtype: DType) -> Option<Self> {
        let Storage::Scalar { scalar, literal } = self.storage else { return None };
        let spec = Spec { ty: ArrayType::scalar(dtype), strength: self.spec.strength };
        Some(Self { spec, storage: Storage::Scalar { scalar: scalar.cast(dtype), literal } })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, scientific: bool) -> fmt::Result {
        if self.is_tracer() {
            let is_deferred = message::leave_hole(self, Format::of(f, scientific));
            return if is_deferred { Ok(()) } else { write!(f, "Traced<{}>", self.ty()) };
        }
        match self.to_host() {
            Ok(data) if scientific => {
                fmt::LowerExp::fmt(&HostView::new(self.ty(), data.bytes()), f)
            }
            Ok(data) => fmt::Display::fmt(&HostView::new(self.ty(), data.bytes()), f),
            Err(error) => write!(f, "<{}: {}>", self.ty(), error.message()),
        }
    }
}

/// Writes the elements as NumPy does. A precision, as in `{:.3}`, applies to each.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, false)
    }
}

impl fmt::LowerExp for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, true)
    }
}

/// Writes the type, then the elements.
impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.is_tracer() || message::is_being_drafted() {
            write!(f, "{}{}", self.ty(), if self.ndim() > 1 { "\n" } else { " " })?;
        }
        self.write(f, false)
    }
}
