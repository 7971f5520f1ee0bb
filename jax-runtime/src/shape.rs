//! Shapes, axes and array types.

use std::fmt;

use smallvec::SmallVec;

use crate::error::{Result, ensure};
use crate::{DType, rules};

/// One number for each axis: lengths, or the axes themselves.
pub(crate) type Dims = SmallVec<[usize; 4]>;

/// The most axes that an array may have.
pub(crate) const MAX_RANK: usize = 64;

/// The dtype and shape of an array.
///
/// ```
/// use jax::{ArrayType, DType};
/// assert_eq!(ArrayType::new(DType::F32, &[3, 3]).to_string(), "float32[3,3]");
/// ```
#[derive(PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub(crate) dtype: DType,
    pub(crate) shape: Dims,
}

impl ArrayType {
    /// The type of arrays with this dtype and shape.
    pub fn new(dtype: DType, shape: &[usize]) -> Self {
        Self { dtype, shape: Dims::from_slice(shape) }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    pub(crate) fn scalar(dtype: DType) -> Self {
        Self::new(dtype, &[])
    }

    pub(crate) fn bytes(&self) -> usize {
        self.size() * self.dtype.size()
    }

    pub(crate) fn with_dtype(&self, dtype: DType) -> Self {
        Self::new(dtype, &self.shape)
    }

    pub(crate) fn with_shape(&self, shape: &[usize]) -> Self {
        Self::new(self.dtype, shape)
    }

    /// The type of `length` such arrays stacked along a new first axis.
    pub(crate) fn stacked(&self, length: usize) -> Self {
        self.with_shape(&inserted(&self.shape, 0, length))
    }

    /// The type of one slice along the first axis.
    pub(crate) fn unstacked(&self) -> Self {
        self.with_shape(&self.shape[1..])
    }

    /// Refuses a type past the limits. Within them no size or stride overflows an `isize`.
    pub(crate) fn check_limits(&self) -> Result<()> {
        ensure!(
            self.ndim() <= MAX_RANK,
            "an array has at most {MAX_RANK} axes, got {}",
            self.ndim()
        );
        let bytes = self.shape.iter().try_fold(self.dtype.size(), |n, &d| n.checked_mul(d.max(1)));
        ensure!(
            bytes.is_some_and(|bytes| bytes as u64 <= 1 << 56),
            "{self} is too large to address"
        );
        Ok(())
    }
}

// A shape that fits inline is copied without a loop or a call.
impl Clone for ArrayType {
    #[inline]
    fn clone(&self) -> Self {
        let shape = &self.shape[..];
        if shape.len() > self.shape.inline_size() {
            return Self::new(self.dtype, shape);
        }
        let padded = std::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(0));
        Self { dtype: self.dtype, shape: Dims::from_buf_and_len(padded, shape.len()) }
    }
}

impl fmt::Display for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.dtype, joined(&self.shape, ","))
    }
}

impl fmt::Debug for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The items with `separator` between them.
pub(crate) fn joined(items: impl IntoIterator<Item: fmt::Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// `dims[i]` for each `i` in `axes`.
pub(crate) fn picked(dims: &[usize], axes: &[usize]) -> Dims {
    axes.iter().map(|&axis| dims[axis]).collect()
}

/// `dims` without the entries at `axes`.
pub(crate) fn without(dims: &[usize], axes: &[usize]) -> Dims {
    rules::shape(dims.len(), |solver| solver.reduce(dims, axes, false))
}

/// `dims` with `value` inserted at `axis`.
pub(crate) fn inserted(dims: &[usize], axis: usize, value: usize) -> Dims {
    concatenated(&[&dims[..axis], &[value], &dims[axis..]])
}

/// `dims` with `value` at `axis`.
pub(crate) fn replaced(dims: &[usize], axis: usize, value: usize) -> Dims {
    concatenated(&[&dims[..axis], &[value], &dims[axis + 1..]])
}

pub(crate) fn concatenated(parts: &[&[usize]]) -> Dims {
    parts.iter().flat_map(|part| part.iter().copied()).collect()
}

/// The axes below `rank` that are not in `axes`, in order.
pub(crate) fn other_axes(rank: usize, axes: &[usize]) -> Dims {
    (0..rank).filter(|axis| !axes.contains(axis)).collect()
}

/// The permutation that undoes `permutation`.
pub(crate) fn inverse(permutation: &[usize]) -> Dims {
    let mut inverse = Dims::from_slice(permutation);
    for (position, &axis) in permutation.iter().enumerate() {
        inverse[axis] = position;
    }
    inverse
}

/// The permutation that moves axis `from` to position `to`.
pub(crate) fn moving_axis(rank: usize, from: usize, to: usize) -> Dims {
    inserted(&other_axes(rank, &[from]), to, from)
}

/// The shape that NumPy's broadcasting gives to `a` and `b`, if they are compatible.
pub(crate) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Dims> {
    rules::apply(a.len().max(b.len()), |solver| solver.broadcast(a, b)).ok()
}
