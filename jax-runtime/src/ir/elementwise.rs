//! The elementwise operations and reducers, one row each: its name and the dtypes that it takes.

use crate::DType;
use crate::dtype::{Kind, Scalar};

/// A set of dtypes that an operation accepts.
#[derive(Clone, Copy)]
pub(crate) enum Domain {
    Any,
    NotComplex,
    Numeric,
    Real,
    Inexact,
    Float,
    Complex,
    Integer,
    Bits,
}

impl Domain {
    fn facts(self) -> (Kind, Kind, &'static str) {
        match self {
            Self::Any => (Kind::Bool, Kind::Complex, "any"),
            Self::NotComplex => (Kind::Bool, Kind::Float, "a boolean, integer or floating-point"),
            Self::Numeric => (Kind::Integer, Kind::Complex, "a numeric"),
            Self::Real => (Kind::Integer, Kind::Float, "an integer or floating-point"),
            Self::Inexact => (Kind::Float, Kind::Complex, "a floating-point or complex"),
            Self::Float => (Kind::Float, Kind::Float, "a floating-point"),
            Self::Complex => (Kind::Complex, Kind::Complex, "a complex"),
            Self::Integer => (Kind::Integer, Kind::Integer, "an integer"),
            Self::Bits => (Kind::Bool, Kind::Integer, "a boolean or integer"),
        }
    }

    pub fn contains(self, dtype: DType) -> bool {
        let (first, last, _) = self.facts();
        (first..=last).contains(&dtype.kind())
    }

    /// Words to put before "dtype".
    pub fn description(self) -> &'static str {
        self.facts().2
    }
}

macro_rules! operations {
    ($(#[$doc:meta])* $family:ident { $($(#[$row_doc:meta])* $row:ident $name:literal $domain:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $family {
            $($(#[$row_doc])* $row,)*
        }

        impl $family {
            pub const ALL: &[Self] = &[$(Self::$row),*];
            pub const NAMES: &[&str] = &[$($name),*];

            pub fn name(self) -> &'static str {
                Self::NAMES[self as usize]
            }

            pub fn domain(self) -> Domain {
                match self {
                    $(Self::$row => Domain::$domain,)*
                }
            }
        }
    };
}

operations! {
    /// The result has the operand's type, except where a row says otherwise.
    UnaryOp {
        Neg "neg" Numeric,
        /// The result is real.
        Abs "abs" Numeric,
        /// Keeps NaN and the sign of zero.
        Sign "sign" Numeric,
        Floor "floor" Float,
        Ceil "ceil" Float,
        /// Ties go away from zero.
        Round "round" Float,
        RoundEven "round_even" Float,
        Sqrt "sqrt" Inexact,
        Rsqrt "rsqrt" Inexact,
        Cbrt "cbrt" Float,
        Exp "exp" Inexact,
        Expm1 "expm1" Inexact,
        Log "log" Inexact,
        Log1p "log1p" Inexact,
        Logistic "logistic" Inexact,
        Sin "sin" Inexact,
        Cos "cos" Inexact,
        Tan "tan" Inexact,
        Tanh "tanh" Inexact,
        Erf "erf" Float,
        ErfInv "erf_inv" Float,
        Not "not" Bits,
        /// The result is boolean.
        IsFinite "is_finite" Float,
        PopCount "population_count" Integer,
        Clz "clz" Integer,
        /// The result is real.
        Real "real" Complex,
        /// The result is real.
        Imag "imag" Complex,
    }
}

operations! {
    /// Both operands and the result have one type. Integers wrap.
    BinaryOp {
        Add "add" Numeric,
        Sub "sub" Numeric,
        Mul "mul" Numeric,
        /// Integers truncate; `x / 0` has every bit set, and `MIN / -1` is `MIN`.
        Div "div" Numeric,
        /// Takes the dividend's sign; the integer `x % 0` is `x`.
        Rem "rem" Real,
        Pow "pow" Inexact,
        /// Propagates NaN, and puts `-0` below `+0`.
        Max "max" Real,
        /// Propagates NaN, and puts `-0` below `+0`.
        Min "min" Real,
        Atan2 "atan2" Float,
        And "and" Bits,
        Or "or" Bits,
        Xor "xor" Bits,
        /// In all three shifts the count is unsigned, and one past the width shifts every bit out.
        ShiftLeft "shift_left" Integer,
        ShiftRightLogical "shift_right_logical" Integer,
        ShiftRightArithmetic "shift_right_arithmetic" Integer,
        /// Makes a complex number of two `f32`s or two `f64`s.
        Complex "complex" Float,
    }
}

operations! {
    /// IEEE comparisons, with a boolean result.
    CompareOp {
        Eq "eq" Any,
        Ne "ne" Any,
        Lt "lt" NotComplex,
        Le "le" NotComplex,
        Gt "gt" NotComplex,
        Ge "ge" NotComplex,
    }
}

operations! {
    /// An associative and commutative way to combine elements.
    Reducer {
        Sum "sum" Numeric,
        Product "prod" Numeric,
        Max "max" Real,
        Min "min" Real,
        And "and" Bits,
        Or "or" Bits,
        Xor "xor" Bits,
    }
}

impl Reducer {
    /// The operation that combines two elements.
    pub fn binary(self) -> BinaryOp {
        match self {
            Self::Sum => BinaryOp::Add,
            Self::Product => BinaryOp::Mul,
            Self::Max => BinaryOp::Max,
            Self::Min => BinaryOp::Min,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
        }
    }

    /// The result of reducing no elements.
    pub fn identity(self, dtype: DType) -> Scalar {
        match self {
            Self::Sum | Self::Or | Self::Xor => Scalar::from_integer(dtype, 0),
            Self::Product => Scalar::from_integer(dtype, 1),
            Self::And => Scalar::from_integer(dtype, -1),
            // Converting an infinity to an integer saturates.
            Self::Max => Scalar::from_f64(dtype, f64::NEG_INFINITY),
            Self::Min => Scalar::from_f64(dtype, f64::INFINITY),
        }
    }
}
