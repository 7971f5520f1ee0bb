//! Real and complex numbers alike, and the two loops that the factorisations spend their time in.

use std::ops::{Div, Mul};

use bytemuck::Pod;
use num_complex::{Complex, ComplexFloat};

pub(super) trait Scalar:
    ComplexFloat<Real: Pod>
    + Pod
    + Sync
    + From<Self::Real>
    + Mul<Self::Real, Output = Self>
    + Div<Self::Real, Output = Self>
{
    /// A quotient that overflows only if its value does.
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        if size_of::<Self>() == size_of::<Self::Real>() {
            return self / divisor;
        }
        let scale = divisor.l1_norm();
        (self / scale) / (divisor / scale)
    }
}

impl Scalar for f32 {}
impl Scalar for f64 {}
impl Scalar for Complex<f32> {}
impl Scalar for Complex<f64> {}

/// The sum of `term` of each pair, in lanes that the compiler can keep in a vector.
#[inline(always)]
pub(super) fn sum_pairs<T: Scalar>(x: &[T], y: &[T], term: impl Fn(T, T) -> T) -> T {
    const LANES: usize = 16;
    let ((x_chunks, x_rest), (y_chunks, y_rest)) = (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
    let mut total = T::zero();
    if !x_chunks.is_empty() {
        let mut sums = [T::zero(); LANES];
        for (x, y) in x_chunks.iter().zip(y_chunks) {
            for lane in 0..LANES {
                sums[lane] = sums[lane] + term(x[lane], y[lane]);
            }
        }
        total = sums.into_iter().fold(total, |total, sum| total + sum);
    }
    x_rest.iter().zip(y_rest).fold(total, |total, (&x, &y)| total + term(x, y))
}

/// `target -= factor * source`.
#[inline(always)]
pub(super) fn subtract_multiple<T: Scalar>(target: &mut [T], factor: T, source: &[T]) {
    for (target, &source) in target.iter_mut().zip(source) {
        *target = *target - factor * source;
    }
}
