//! Factorisations of a real matrix of up to three rows and columns, held in registers as `f64`.

mod eigh;
mod qr;
mod svd;

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::Float;

use super::scalar::converted;
use super::{Field, Kernel, Stack, Tiny};

type Vector<const N: usize> = [f64; N];
type Matrix<const N: usize> = [Vector<N>; N];

trait Real: Pod + Float + Into<f64> {}

impl Real for f32 {}
impl Real for f64 {}

pub(super) fn plan(routine: Tiny, stack: Stack) -> Kernel {
    assert!(stack.is_tiny(), "there is no {routine:?} for {stack:?}");
    let plan = if stack.field == Field::F32 { plan_for::<f32> } else { plan_for::<f64> };
    plan(routine, [stack.rows, stack.columns])
}

fn plan_for<T: Real>(routine: Tiny, size: [usize; 2]) -> Kernel {
    let run: fn(&[T], [usize; 2], &mut [&mut [u8]]) = match (routine, size[0].min(size[1])) {
        (Tiny::Qr, _) => qr::run,
        (Tiny::Eigh, 1) => eigh::run::<T, 1>,
        (Tiny::Eigh, 2) => eigh::run::<T, 2>,
        (Tiny::Eigh, _) => eigh::run::<T, 3>,
        (Tiny::Svd, 1) => svd::run::<T, 1>,
        (Tiny::Svd, 2) => svd::run::<T, 2>,
        (Tiny::Svd, _) => svd::run::<T, 3>,
    };
    Box::new(move |operands, results| run(cast_slice(operands[0]), size, results))
}

/// `N` columns of `rows` elements, and then zeros. `place` gives an element's position in `a`.
#[inline(always)]
fn load<T: Real, const N: usize>(
    a: &[T],
    [rows, columns]: [usize; 2],
    place: impl Fn(usize, usize) -> usize,
) -> [Vector<3>; N] {
    from_fn(|j| from_fn(|i| if i < rows && j < columns { a[place(i, j)].into() } else { 0.0 }))
}

#[inline(always)]
fn store<T: Real>(
    result: &mut [u8],
    [rows, columns]: [usize; 2],
    element: impl Fn(usize, usize) -> f64,
) {
    let result: &mut [T] = &mut cast_slice_mut(result)[..rows * columns];
    for i in 0..rows {
        (0..columns).for_each(|j| result[i * columns + j] = converted(element(i, j)));
    }
}

/// A power of two near the largest of `elements`, which is infinite if one is not finite. Once they
/// are divided by it, their squares stay in range.
#[inline(always)]
fn scale_of(elements: &[f64]) -> f64 {
    let exponents = elements.iter().map(|x| x.to_bits() & f64::INFINITY.to_bits());
    f64::from_bits(exponents.fold(f64::MIN_POSITIVE.to_bits(), u64::max))
}

#[inline(always)]
fn identity<const N: usize>() -> Matrix<N> {
    from_fn(|i| from_fn(|j| f64::from(i == j)))
}

#[inline(always)]
fn times<const N: usize>(x: Vector<N>, factor: f64) -> Vector<N> {
    x.map(|x| x * factor)
}

#[inline(always)]
fn dot<const N: usize>(x: Vector<N>, y: Vector<N>) -> f64 {
    (1..N).fold(x[0] * y[0], |sum, i| sum + x[i] * y[i])
}
