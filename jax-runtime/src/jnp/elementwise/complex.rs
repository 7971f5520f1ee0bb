//! The parts of complex numbers. A real array is one whose imaginary parts are zero.

use super::{arctan2, unary};
use crate::jnp::{example, methods};
use crate::{Array, Operand, lax};

unary! {
    /// The real part.
    #[doc = example!(real(jax::Complex::new(3.0, 4.0)) => "3.0")]
    real |x| if x.dtype().is_complex() { lax::real(x) } else { x };
    /// The imaginary part.
    #[doc = example!(imag(jax::Complex::new(3.0, 4.0)) => "4.0")]
    imag |x| if x.dtype().is_complex() { lax::imag(x) } else { lax::full_like(x, 0) };
    /// The complex conjugate.
    #[doc = example!(conj(jax::Complex::new(3.0, 4.0)).imag() => "-4.0")]
    conj |x| if x.dtype().is_complex() { lax::conj(x) } else { x };
    /// The angle from the positive real axis, in radians.
    #[doc = example!(angle(jax::Complex::new(0.0, 2.0)) ~ "1.571")]
    angle |x| arctan2(imag(&x), real(x));
    /// Whether the imaginary part is nonzero.
    #[doc = example!(iscomplex(jax::Complex::new(3.0, 0.0)) => "False")]
    iscomplex |x| imag(x).ne(false);
    /// Whether the imaginary part is zero.
    #[doc = example!(isreal(jax::Complex::new(3.0, 0.0)) => "True")]
    isreal |x| imag(x).eq(false);
}

/// Whether the dtype is complex.
#[doc = example!(iscomplexobj(jax::Complex::new(3.0, 0.0)) => "true")]
pub fn iscomplexobj(x: impl Operand) -> bool {
    x.to_array().dtype().is_complex()
}

/// Whether the dtype is not complex.
#[doc = example!(isrealobj(array![1, 2]) => "true")]
pub fn isrealobj(x: impl Operand) -> bool {
    !iscomplexobj(x)
}

/// Applies `f` to a real array, or to each part of a complex one.
pub(crate) fn on_each_part(x: &Array, f: impl Fn(&Array) -> Array) -> Array {
    if x.dtype().is_complex() { lax::complex(f(&real(x)), f(&imag(x))) } else { f(x) }
}

/// The squared magnitudes, without taking a root.
pub(crate) fn squared_size(x: Array) -> Array {
    if x.dtype().is_complex() { x.real().square() + x.imag().square() } else { x.square() }
}

pub use conj as conjugate;

methods! {
    real() => real;
    imag() => imag;
    conj() => conj;
}
