//! The dtype in which operands of different dtypes meet.

use super::{DType, Kind};

/// How firmly an operand holds on to its dtype against another of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Firmness {
    /// A Rust number.
    Host,
    /// A weak array with no axes: a Rust number that is traced or on a device.
    WeakScalar,
    /// A weak array with axes.
    WeakArray,
    Strong,
}

/// What promotion knows of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Promotable {
    pub dtype: DType,
    pub firmness: Firmness,
}

impl Promotable {
    pub const fn is_weak(self) -> bool {
        !matches!(self.firmness, Firmness::Strong)
    }

    /// Whether it can be taken for `dtype` without promotion.
    pub const fn passes_for(self, dtype: DType) -> bool {
        self.dtype.is(dtype) || (self.is_weak() && self.dtype.kind().is(dtype.kind()))
    }

    /// What a function that computes in floating point makes of it.
    pub const fn inexact(self, x64: bool) -> Self {
        let dtype = match self.dtype {
            dtype if dtype.is_inexact() => dtype,
            DType::I64 | DType::U64 if !self.is_weak() => DType::F64,
            _ => Kind::Float.default_dtype(x64),
        };
        Self { dtype, ..self }
    }
}

/// The common dtype of one or more operands. `x64` widens the defaults.
pub(crate) fn promote(operands: impl IntoIterator<Item = Promotable>, x64: bool) -> Promotable {
    let joined = operands.into_iter().reduce(|a, b| join(a, b, x64));
    let joined = joined.expect("promotion has an operand");
    // With no array in sight, an unsuffixed literal means the default width, as in `jnp::sin(1.0)`.
    if joined.firmness == Firmness::Host && is_literal_type(joined.dtype) {
        return Promotable { dtype: joined.dtype.kind().default_dtype(x64), ..joined };
    }
    joined
}

/// The common dtype of two operands.
pub(crate) const fn join(a: Promotable, b: Promotable, x64: bool) -> Promotable {
    let (low, high) = if a.dtype.kind() as u8 <= b.dtype.kind() as u8 { (a, b) } else { (b, a) };
    let firmer = if a.firmness as u8 > b.firmness as u8 { a } else { b };
    let firmness = firmer.firmness;
    let both_scalars = matches!(firmness, Firmness::Host | Firmness::WeakScalar);

    if !a.is_weak() && !b.is_weak() {
        Promotable { dtype: a.dtype.promote(b.dtype), firmness }
    } else if low.dtype.kind().is(high.dtype.kind()) {
        let tied = both_scalars || a.firmness as u8 == b.firmness as u8;
        Promotable {
            dtype: if tied { join_weak(a.dtype, b.dtype) } else { firmer.dtype },
            firmness,
        }
    } else if high.firmness as u8 >= low.firmness as u8 {
        high
    } else if low.dtype.is_float() {
        Promotable { dtype: low.dtype.complex(), firmness }
    } else {
        // An integer array has no floating-point width to lend, nor a boolean one an integer width.
        let dtype = match high.dtype.kind() {
            Kind::Integer if !is_literal_type(high.dtype) => high.dtype,
            kind => kind.default_dtype(x64),
        };
        Promotable {
            dtype,
            firmness: if firmer.is_weak() { firmness } else { Firmness::WeakArray },
        }
    }
}

/// Rust gives an unsuffixed literal these types only when nothing else decides, so here they yield.
const fn is_literal_type(dtype: DType) -> bool {
    matches!(dtype, DType::I32 | DType::F64 | DType::C128)
}

const fn join_weak(a: DType, b: DType) -> DType {
    match (is_literal_type(a), is_literal_type(b)) {
        (true, _) => b,
        (_, true) => a,
        _ if a.is_integer() && a.promote(b).is_float() => DType::I64,
        _ => a.promote(b),
    }
}

impl DType {
    /// The dtype in which arrays of these two dtypes meet: JAX's 64-bit promotion lattice.
    ///
    /// ```
    /// use jax::DType;
    /// assert_eq!(DType::I32.promote(DType::U32), DType::I64);
    /// assert_eq!(DType::I64.promote(DType::F16), DType::F16);
    /// ```
    pub const fn promote(self, other: Self) -> Self {
        let (low, high) = if self.rank() <= other.rank() { (self, other) } else { (other, self) };
        match (low, high) {
            (Self::F16, Self::BF16) | (Self::BF16, Self::F16) => Self::F32,
            (Self::F64, Self::C64) => Self::C128,
            _ if low.is_integer()
                && high.is_integer()
                && low.is_unsigned() != high.is_unsigned() =>
            {
                let (unsigned, signed) = if low.is_unsigned() { (low, high) } else { (high, low) };
                if signed.size() > unsigned.size() {
                    return signed;
                }
                match 2 * unsigned.size() {
                    2 => Self::I16,
                    4 => Self::I32,
                    8 => Self::I64,
                    _ => Self::F64,
                }
            }
            _ => high,
        }
    }

    /// Orders dtypes by kind, then by size.
    const fn rank(self) -> usize {
        32 * self.kind() as usize + self.size()
    }

    /// The dtype of a sum or a product: booleans and narrow integers take the default width.
    pub(crate) const fn summed(self, x64: bool) -> Self {
        let wide = Kind::Integer.default_dtype(x64);
        match self {
            _ if self.is_inexact() || self.size() >= wide.size() => self,
            _ if self.is_unsigned() => wide.unsigned(),
            _ => wide,
        }
    }
}
