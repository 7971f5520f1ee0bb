//! The shape and dtype of a sampler's result, and what all samplers do with their arguments.

use smallvec::SmallVec;

use super::Key;
use crate::axes::resolve_shape;
use crate::error::{OrRaise, require};
use crate::jit::fused_list;
use crate::jnp::{default_float, default_integer};
use crate::shape::{Dims, broadcast_shapes, concatenated};
use crate::{Array, ArrayType, DType, Shape, lax};

/// What a sampler should draw: a [`Shape`], a pair of a shape and a [`DType`], or an array's type.
///
/// Without a dtype, real samples take that of their parameters, or else the default one.
///
/// ```
/// use jax::prelude::*;
///
/// let x = random::uniform(random::key(0), ([2, 3], DType::BF16));
/// assert_eq!(random::normal(random::key(1), x.ty()).ty().to_string(), "bfloat16[2,3]");
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape, or a shape with a dtype",
    note = "write `[2, 3]`, `()` or `([2, 3], DType::F64)`"
)]
pub trait Samples {
    #[doc(hidden)]
    #[track_caller]
    fn request(&self) -> Request;
}

#[doc(hidden)]
#[derive(Clone, Hash)]
pub struct Request {
    pub(crate) shape: Dims,
    pub(crate) dtype: Option<DType>,
}

#[diagnostic::do_not_recommend]
impl<S: Shape> Samples for S {
    fn request(&self) -> Request {
        Request { shape: resolve_shape(&self.integers()).or_raise(), dtype: None }
    }
}

impl<S: Shape> Samples for (S, DType) {
    fn request(&self) -> Request {
        Request { dtype: Some(self.1.granted()), ..self.0.request() }
    }
}

impl Samples for &ArrayType {
    fn request(&self) -> Request {
        Request { shape: self.shape.clone(), dtype: Some(self.dtype) }
    }
}

impl Samples for Request {
    fn request(&self) -> Request {
        self.clone()
    }
}

impl Request {
    /// The shape of the samples, for parameters of the shape `own`.
    pub(super) fn shape_for(&self, name: &str, own: &[usize]) -> Dims {
        if self.shape.is_empty() {
            return own.into();
        }
        require!(
            broadcast_shapes(own, &self.shape).is_some_and(|shape| shape == self.shape),
            "{name}: the parameters must broadcast to the shape {:?}, got {own:?}",
            self.shape
        );
        self.shape.clone()
    }

    /// The shape of samples that are vectors, as long as the last axis of `parameter`.
    pub(super) fn vectors(&self, name: &str, parameter: &Array) -> Dims {
        require!(parameter.ndim() > 0, "{name}: needs a last axis, got {}", parameter.ty());
        let (batch, last) = parameter.shape().split_at(parameter.ndim() - 1);
        concatenated(&[&self.shape_for(name, batch), last])
    }

    /// The dtype of real samples with these parameters.
    pub(super) fn float_for(&self, name: &str, parameters: &[Array]) -> DType {
        let dtype = self.dtype.unwrap_or_else(|| float_of(parameters));
        require!(dtype.is_float(), "{name}: needs a floating-point dtype, got {dtype}");
        dtype
    }

    pub(super) fn integer(&self, name: &str) -> DType {
        let dtype = self.dtype.unwrap_or_else(default_integer);
        require!(dtype.is_integer(), "{name}: needs an integer dtype, got {dtype}");
        dtype
    }
}

fn float_of(parameters: &[Array]) -> DType {
    let common = (!parameters.is_empty()).then(|| lax::promoted(parameters));
    let own = common.filter(|common| common.dtype.is_inexact() && !common.is_weak());
    own.map_or_else(default_float, |common| common.dtype)
}

/// What a sampler's result is. Its formula sees parameters of the dtype that it computes in.
#[derive(Clone, Copy, Hash)]
pub(super) enum Outcome {
    Real,
    /// Real, but computed in at least `float32`.
    WideReal,
    /// An integer, computed in the parameters' float dtype.
    Integer,
    /// An integer, computed in at least `float32`.
    WideInteger,
}

/// Runs a sampler as one program.
#[track_caller]
pub(super) fn sample<P: std::hash::Hash, const N: usize>(
    key: Key,
    options: P,
    parameters: [Array; N],
    body: fn(Key, P, [Array; N]) -> Array,
) -> Array {
    let mut operands = SmallVec::<[Array; 4]>::new();
    parameters.into_iter().for_each(|parameter| operands.push(parameter));
    operands.push(key.into_words());
    fused_list((options, body), &operands, |(options, body), operands| {
        let key = Key::from_words(operands[N].clone());
        body(key, options, std::array::from_fn(|i| operands[i].clone()))
    })
}

/// Runs a sampler that is elementwise in its parameters.
#[track_caller]
pub(super) fn elementwise<const N: usize>(
    (name, outcome): (&'static str, Outcome),
    key: Key,
    request: Request,
    parameters: [Array; N],
    formula: fn(Key, &ArrayType, [&Array; N]) -> Array,
) -> Array {
    let options = (name, outcome, request, formula);
    sample(key, options, parameters, |key, (name, outcome, request, formula), parameters| {
        let shape = request.shape_for(name, &lax::common_shape(name, &parameters).or_raise());
        let (dtype, float) = match outcome {
            Outcome::Real | Outcome::WideReal => [request.float_for(name, &parameters); 2].into(),
            _ => (request.integer(name), float_of(&parameters)),
        };
        require!(float.is_float(), "{name}: needs real parameters, got {float}");
        let is_wide = matches!(outcome, Outcome::WideReal | Outcome::WideInteger);
        let ty = ArrayType::new(if is_wide { float.promote(DType::F32) } else { float }, &shape);
        let parameters = parameters.map(|x| lax::cast(&x, ty.dtype, false));
        lax::cast(&formula(key, &ty, parameters.each_ref()), dtype, false)
    })
}

/// Defines samplers, each from the arguments and result of an example, and a formula.
macro_rules! samplers {
    ($(
        $(#[$doc:meta])* $name:ident($($example:expr),*) ~ $shown:literal,
        $outcome:ident |$key:ident, $ty:ident $(, $parameter:ident)*| $body:expr;
    )*) => {$(
        $(#[$doc])*
        #[doc = concat!(
            "\n```\nuse jax::random;\nlet x = random::", stringify!($name), "(random::key(0), ",
            $(stringify!($example), ", ",)*
            "());\nassert_eq!(format!(\"{x:.3}\"), ", stringify!($shown), ");\n```"
        )]
        #[track_caller]
        pub fn $name(
            key: Key,
            $($parameter: impl $crate::Operand,)*
            shape: impl super::Samples,
        ) -> Array {
            super::samples::elementwise(
                (stringify!($name), super::samples::Outcome::$outcome),
                key,
                shape.request(),
                [$($parameter.unsettled()),*],
                |$key, $ty, [$($parameter),*]| $body,
            )
        }
    )*};
}

pub(super) use samplers;
