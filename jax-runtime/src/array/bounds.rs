//! What a trace can tell of the values of integers, so that a weak one that plainly fits a narrower
//! dtype, such as the counter of a short loop, needs no check when the program runs.

use super::{Array, Storage};
use crate::DType;
use crate::dtype::Number;
use crate::ir::{BinaryOp, Op, UnaryOp};

/// The least and the greatest value that an element may have.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub low: i128,
    pub high: i128,
}

/// Bounds in the 12 bytes that a traced value's handle has to spare.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(crate) struct PackedBounds {
    low: i32,
    high: i64,
}

impl PackedBounds {
    pub const UNKNOWN: Self = Self { low: 1, high: 0 };

    fn unpacked(self) -> Option<Bounds> {
        let (low, high) = (self.low.into(), self.high.into());
        (low <= high).then_some(Bounds { low, high })
    }
}

impl Bounds {
    pub fn between(a: i128, b: i128) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    pub fn of(dtype: DType) -> Self {
        let (low, high) = dtype.integer_range().into_inner();
        Self { low, high }
    }

    pub fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn fit(self, dtype: DType) -> bool {
        let Self { low, high } = Self::of(dtype);
        low <= self.low && self.high <= high
    }

    /// The bounds of the result of `op`, if it were computed without wrapping.
    pub fn after(op: &Op, operands: &[&Array]) -> Option<Self> {
        let bounds = |position: usize| operands.get(position)?.bounds();
        match *op {
            Op::Broadcast { .. } | Op::Reshape(_) | Op::Convert(_) => bounds(0),
            Op::Select => Some(bounds(1)?.union(bounds(2)?)),
            Op::Unary(UnaryOp::Neg) => bounds(0).map(|x| Self::between(-x.low, -x.high)),
            Op::Binary(op) => bounds(0)?.combined(op, bounds(1)?, operands[0].dtype()),
            _ => None,
        }
    }

    fn combined(self, op: BinaryOp, other: Self, dtype: DType) -> Option<Self> {
        let shift = |x: i128, count: i128| x >> count.min(127);
        let sign_bit = 1 << (8 * dtype.size() - 1);
        // Each of these is monotonic in either operand, so its extremes are at the corners.
        let apply: fn(i128, i128) -> i128 = match op {
            BinaryOp::Add => i128::saturating_add,
            BinaryOp::Sub => i128::saturating_sub,
            BinaryOp::Mul => i128::saturating_mul,
            BinaryOp::Min => i128::min,
            BinaryOp::Max => i128::max,
            BinaryOp::Div if other.low > 0 => i128::saturating_div,
            BinaryOp::ShiftRightLogical if other.low >= 0 && self.low >= 0 => shift,
            BinaryOp::ShiftRightArithmetic if other.low >= 0 && self.high < sign_bit => shift,
            BinaryOp::And => {
                let masks = [self, other].into_iter().filter(|side| side.low >= 0);
                return Some(Self::between(0, masks.map(|mask| mask.high).min()?));
            }
            BinaryOp::Rem if other.low > 0 => {
                let most = other.high - 1;
                return Some(Self::between(self.low.clamp(-most, 0), self.high.clamp(0, most)));
            }
            _ => return None,
        };
        let along = |x| Self::between(apply(x, other.low), apply(x, other.high));
        Some(along(self.low).union(along(self.high)))
    }
}

impl Array {
    /// `None` unless the elements are integers.
    pub(crate) fn bounds(&self) -> Option<Bounds> {
        self.dtype().is_integer().then(|| match (&self.storage, self.known_number()) {
            (_, Some(Number::Integer(integer))) => Bounds::between(integer, integer),
            (Storage::Tracer { bounds, .. }, _) if let Some(known) = bounds.unpacked() => known,
            _ => Bounds::of(self.dtype()),
        })
    }

    /// Notes the bounds of a traced integer. Past its dtype they mean that it may have wrapped.
    pub(crate) fn with_bounds(mut self, known: Option<Bounds>) -> Self {
        let dtype = self.dtype();
        if let Storage::Tracer { bounds, .. } = &mut self.storage
            && let Some(known) = known
            && dtype.is_integer()
            && known.fit(dtype)
            && let (Ok(low), Ok(high)) = (known.low.try_into(), known.high.try_into())
        {
            *bounds = PackedBounds { low, high };
        }
        self
    }
}
