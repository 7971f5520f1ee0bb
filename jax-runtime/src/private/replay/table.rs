//! The rule of each function, method and operator that is followed.

use super::element::Gives::{self, *};
use super::value::{Form, Group, Value};
use crate::DType;
use crate::jnp::Indexer;
use crate::rules::Library;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// Its operands broadcast and promote.
    Elementwise(Gives),
    /// The same, but the operands must have one dtype and one rank.
    Strict(Gives),
    /// An `Elementwise` whose first operand is a condition.
    Where,
    /// It keeps the shape of its first operand.
    Like(Gives),
    /// A `Like` that works along axes.
    Along(Gives),
    Reduce(Gives),
    Matmul,
    Dot,
    Outer,
    Solve,
    Reshape,
    Flatten,
    BroadcastTo,
    Transpose,
    MatrixTranspose,
    Permute,
    Swap,
    Expand,
    Squeeze,
    Concatenate,
    Stack,
    Split,
    Get,
    At,
    AsType,
    /// A shape, then perhaps a dtype.
    Zeros,
    Full,
    Eye,
    Arange,
    Linspace,
    /// A key, then a shape.
    Sample,
    OneHot,
    Shape,
    Rows,
    Zip,
    Enumerate,
}

use Rule::*;

impl Library {
    /// `module` is the name that the caller used. One of the user's that takes in all of the
    /// library's, and so its hidden name too, may have its own version of a function.
    pub(super) const fn rule(self, module: &str, function: &str) -> Option<Rule> {
        match (self, module.as_bytes()) {
            (Self::Jnp, b"jnp") => jnp(function),
            (Self::Lax, b"lax") => lax(function),
            (Self::Linalg, b"linalg") => linalg(function),
            (Self::Nn, b"nn") => nn(function),
            (Self::Random, b"random") => random(function),
            _ => None,
        }
    }
}

/// What both `jnp` and the methods of an array have.
const fn shared(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"sqrt" | b"cbrt" | b"exp" | b"exp2" | b"log" | b"log2" | b"log10" | b"sin" | b"cos"
        | b"tan" | b"sinh" | b"cosh" | b"tanh" | b"asin" | b"acos" | b"atan" | b"asinh"
        | b"acosh" | b"atanh" | b"atan2" | b"hypot" => Elementwise(Inexact),
        b"maximum" | b"minimum" | b"clip" => Elementwise(Same),
        b"square" | b"sign" | b"pow" => Elementwise(Numeric),
        b"abs" => Elementwise(Real),
        b"floor" | b"ceil" | b"trunc" | b"copysign" | b"real" | b"imag" | b"conj" => {
            Elementwise(Anything)
        }
        b"sum" | b"prod" => Reduce(Summed),
        b"max" | b"min" => Reduce(Same),
        b"mean" => Reduce(Inexact),
        b"var" | b"std" => Reduce(Spread),
        b"any" | b"all" => Reduce(Bool),
        b"argmax" | b"argmin" => Reduce(Integer),
        b"cumsum" | b"cumprod" => Along(Anything),
        b"sort" => Along(Same),
        b"argsort" => Along(Integer),
        b"matmul" => Matmul,
        b"dot" => Dot,
        b"reshape" => Reshape,
        b"broadcast_to" => BroadcastTo,
        b"swapaxes" => Swap,
        b"expand_dims" => Expand,
        b"squeeze" => Squeeze,
        b"astype" => AsType,
        _ => return None,
    })
}

pub(super) const fn method(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"ln" | b"ln_1p" | b"exp_m1" | b"recip" | b"to_radians" => Elementwise(Inexact),
        b"clamp" => Elementwise(Same),
        b"powi" | b"powf" => Elementwise(Numeric),
        b"eq" | b"ne" | b"lt" | b"le" | b"gt" | b"ge" | b"is_nan" | b"is_finite"
        | b"is_infinite" => Elementwise(Bool),
        b"flatten" => Flatten,
        b"t" => Transpose,
        b"mt" => MatrixTranspose,
        b"transpose" => Permute,
        b"get" => Get,
        b"at" => At,
        b"shape" => Shape,
        b"iter" | b"rev" => Rows,
        b"zip" => Zip,
        b"enumerate" => Enumerate,
        _ => return shared(name),
    })
}

const fn jnp(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"add" | b"subtract" | b"multiply" | b"negative" => Elementwise(Same),
        b"divide" | b"reciprocal" | b"expm1" | b"log1p" | b"logaddexp" | b"arcsin" | b"arccos"
        | b"arctan" | b"arctan2" => Elementwise(Inexact),
        b"power" | b"remainder" | b"floor_divide" => Elementwise(Numeric),
        b"equal" | b"not_equal" | b"less" | b"less_equal" | b"greater" | b"greater_equal"
        | b"logical_and" | b"logical_or" | b"logical_not" | b"isnan" | b"isfinite" | b"isinf" => {
            Elementwise(Bool)
        }
        b"where_" => Where,
        b"zeros_like" | b"ones_like" | b"full_like" => Like(Same),
        b"outer" => Outer,
        b"ravel" => Flatten,
        b"transpose" => Transpose,
        b"matrix_transpose" => MatrixTranspose,
        b"permute_dims" => Permute,
        b"concatenate" | b"concat" => Concatenate,
        b"stack" => Stack,
        b"split" => Split,
        b"zeros" | b"ones" | b"zeros_with" | b"ones_with" => Zeros,
        b"full" => Full,
        b"eye" => Eye,
        b"arange" => Arange,
        b"linspace" => Linspace,
        _ => return shared(name),
    })
}

const fn lax(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"add" | b"sub" | b"mul" | b"div" | b"rem" | b"pow" | b"max" | b"min" | b"atan2"
        | b"bitwise_and" | b"bitwise_or" | b"bitwise_xor" => Strict(Same),
        b"eq" | b"ne" | b"lt" | b"le" | b"gt" | b"ge" => Strict(Bool),
        b"neg" | b"sqrt" | b"rsqrt" | b"exp" | b"log" | b"logistic" | b"sin" | b"cos" | b"tanh"
        | b"erf" => Elementwise(Same),
        b"dynamic_update_slice" | b"dynamic_update_slice_in_dim" => Like(Anything),
        b"convert_element_type" => AsType,
        _ => return None,
    })
}

const fn linalg(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"solve" => Solve,
        b"inv" | b"cholesky" => Like(Anything),
        b"norm" => Reduce(Anything),
        _ => return None,
    })
}

const fn nn(name: &str) -> Option<Rule> {
    Some(match name.as_bytes() {
        b"relu" => Elementwise(Numeric),
        b"relu6" | b"leaky_relu" | b"elu" | b"selu" | b"sigmoid" | b"log_sigmoid" | b"softplus"
        | b"silu" | b"mish" | b"gelu" | b"gelu_exact" => Elementwise(Inexact),
        b"softmax" | b"log_softmax" | b"standardize" | b"standardize_with" => Along(Inexact),
        b"logsumexp" => Reduce(Inexact),
        b"one_hot" => OneHot,
        _ => return None,
    })
}

const fn random(name: &str) -> Option<Rule> {
    match name.as_bytes() {
        b"normal" | b"uniform" => Some(Sample),
        _ => None,
    }
}

pub(super) const fn operator(symbol: &str) -> Gives {
    match symbol.as_bytes() {
        b"==" | b"!=" | b"<" | b"<=" | b">" | b">=" => Bool,
        b"<<" | b">>" => Anything,
        _ => Same,
    }
}

/// Whether a method of `x.at[i]` gives an array like `x`.
pub(super) const fn is_update(name: &str) -> bool {
    matches!(name.as_bytes(), b"set" | b"add" | b"multiply" | b"min" | b"max")
}

/// What a tuple struct or a variant of this name makes of its one field.
pub(super) const fn wrapper(name: &str) -> Option<Group> {
    match name.as_bytes() {
        b"Keep" => Some(Group::Keep),
        b"Ok" | b"Some" => Some(Group::Wrapper),
        _ => None,
    }
}

impl Value {
    /// A unit struct or a variant, by its name and that of its enum. It has this meaning only as an
    /// argument of the library, where no other type would compile.
    pub const fn word(owner: &str, name: &str) -> Self {
        Self(match (owner.as_bytes(), name.as_bytes()) {
            (b"DType", name) => return dtype(name),
            (_, b"NewAxis") => Form::Indexer(Indexer::NewAxis),
            (_, b"Ellipsis") => Form::Indexer(Indexer::Ellipsis),
            _ => Form::Unknown,
        })
    }
}

/// The dtype that has this name as a variant or as a Rust type.
pub(super) const fn dtype(name: &[u8]) -> Value {
    Value(Form::DType(match name {
        b"Bool" | b"bool" => DType::Bool,
        b"I8" | b"i8" => DType::I8,
        b"I16" | b"i16" => DType::I16,
        b"I32" | b"i32" => DType::I32,
        b"I64" | b"i64" | b"isize" => DType::I64,
        b"U8" | b"u8" => DType::U8,
        b"U16" | b"u16" => DType::U16,
        b"U32" | b"u32" => DType::U32,
        b"U64" | b"u64" | b"usize" => DType::U64,
        b"F16" => DType::F16,
        b"BF16" => DType::BF16,
        b"F32" | b"f32" => DType::F32,
        b"F64" | b"f64" => DType::F64,
        b"C64" => DType::C64,
        b"C128" => DType::C128,
        _ => return Value::UNKNOWN,
    }))
}
