//! What is known of a dtype at compile time, where no setting is: each rule of promotion is applied
//! under every setting and to every dtype that the operand may have.

use crate::DType;
use crate::dtype::{Firmness, Kind, Promotable, join};

#[derive(Clone, Copy)]
pub(super) enum Element {
    Unknown,
    /// Any dtype of this kind, such as the default one.
    Of(Kind),
    /// A weak array or a Rust number of this kind.
    Weak(Kind),
    /// This dtype, or a weak one of its kind.
    Loose(DType),
    Exact(DType),
}

use Element::{Exact, Loose, Of, Unknown, Weak};

/// How an operation's dtype follows from that in which its operands meet.
#[derive(Clone, Copy)]
pub(super) enum Gives {
    Same,
    /// The same, but for booleans.
    Numeric,
    /// The same, but for complex numbers.
    Real,
    Inexact,
    /// Inexact, and then real.
    Spread,
    Summed,
    Bool,
    Integer,
    Anything,
}

impl Element {
    /// What an annotation promises if it leaves a weak array as it is.
    pub const fn loose(dtype: DType) -> Self {
        if dtype.is(DType::Bool) { Exact(dtype) } else { Loose(dtype) }
    }

    /// What the user gets on asking for `dtype`, which a setting may narrow.
    pub const fn requested(dtype: DType) -> Self {
        if dtype.real().size() == 8 { Of(dtype.kind()) } else { Exact(dtype) }
    }

    pub const fn kind(self) -> Option<Kind> {
        match self.most_yielding() {
            Some(example) => Some(example.dtype.kind()),
            None => None,
        }
    }

    pub const fn is_of(self, kind: Kind) -> bool {
        matches!(self.kind(), Some(own) if own.is(kind))
    }

    /// Of the dtypes that it may be, one that fits wherever any of them does.
    pub const fn most_yielding(self) -> Option<Promotable> {
        let kind = match self {
            Unknown => return None,
            Exact(dtype) => return Some(Promotable { dtype, firmness: Firmness::Strong }),
            Of(kind) | Weak(kind) => kind,
            Loose(dtype) => dtype.kind(),
        };
        Some(Promotable { dtype: kind.default_dtype(false), firmness: Firmness::WeakScalar })
    }

    const fn of(example: Promotable) -> Self {
        if example.is_weak() { Weak(example.dtype.kind()) } else { Exact(example.dtype) }
    }

    pub const fn is(self, other: Self) -> bool {
        match (self, other) {
            (Unknown, Unknown) => true,
            (Of(a), Of(b)) | (Weak(a), Weak(b)) => a.is(b),
            (Loose(a), Loose(b)) | (Exact(a), Exact(b)) => a.is(b),
            _ => false,
        }
    }

    /// What is known of a dtype that is one or the other.
    pub const fn or(self, other: Self) -> Self {
        match (self, other, self.kind()) {
            _ if self.is(other) => self,
            (.., None) => Unknown,
            (.., Some(kind)) if !other.is_of(kind) => Unknown,
            (Exact(dtype) | Loose(dtype), Weak(_), _) => Loose(dtype),
            (Weak(_), Exact(dtype) | Loose(dtype), _) => Loose(dtype),
            (Exact(a) | Loose(a), Exact(b) | Loose(b), _) if a.is(b) => Loose(a),
            (.., Some(kind)) => Of(kind),
        }
    }

    /// The dtype in which the two meet.
    pub const fn promote(self, other: Self) -> Self {
        match (self, other) {
            (Unknown, _) | (_, Unknown) => return Unknown,
            (Exact(a), Exact(b) | Loose(b)) | (Loose(b), Exact(a)) if a.is(b) => return Exact(a),
            _ => {}
        }
        let (Some(a), Some(b)) = (self.most_yielding(), other.most_yielding()) else {
            return Unknown;
        };
        match (self, other) {
            (Loose(dtype), other) | (other, Loose(dtype)) => {
                Exact(dtype).promote(other).or(Weak(dtype.kind()).promote(other))
            }
            // `uint64` and a signed integer meet in `float64`.
            (Of(Kind::Integer), other) | (other, Of(Kind::Integer))
                if other.is_of(Kind::Integer) && !matches!(other, Weak(_)) =>
            {
                Unknown
            }
            (Of(_), _) | (_, Of(_)) => Of(join(a, b, false).dtype.kind()),
            // Only the width of a weak result depends on the setting.
            _ => Self::of(join(a, b, false)),
        }
    }

    pub const fn giving(self, gives: Gives) -> Self {
        if let Gives::Same = gives {
            return self;
        }
        match (gives, self, self.most_yielding()) {
            (Gives::Bool, ..) => Exact(DType::Bool),
            (Gives::Integer, ..) => Of(Kind::Integer),
            (Gives::Anything, ..) | (.., None) => Unknown,
            (Gives::Numeric, ..) if self.is_of(Kind::Bool) => Unknown,
            (Gives::Real, ..) if self.is_of(Kind::Complex) => Of(Kind::Float),
            (Gives::Same | Gives::Numeric | Gives::Real, ..) => self,
            (Gives::Spread, ..) => self.giving(Gives::Inexact).giving(Gives::Real),
            (.., Some(example)) if example.dtype.is_inexact() => self,
            (Gives::Inexact, Exact(_), Some(example)) => {
                Self::of(example.inexact(false)).or(Self::of(example.inexact(true)))
            }
            (Gives::Summed, Exact(dtype), _) => {
                Exact(dtype.summed(false)).or(Exact(dtype.summed(true)))
            }
            (Gives::Inexact, ..) => Of(Kind::Float),
            (Gives::Summed, ..) => Of(Kind::Integer),
        }
    }
}
