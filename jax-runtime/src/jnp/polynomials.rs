//! Polynomials, as vectors of coefficients with that of the highest power first.

use super::{
    Overlap, concatenate, convolve, example, flip, fused_pair, to_common, to_common_inexact,
    to_inexact,
};
use crate::error::require;
use crate::jit::fused;
use crate::{Array, Operand, lax};

pub use crate::linalg::polynomials::{polyfit, roots};

/// Polynomials up to this length are evaluated without a loop, which lets them fuse.
const UNROLLED: usize = 32;

#[track_caller]
pub(crate) fn coefficients(name: &str, p: Array) -> Array {
    require!(p.ndim() == 1, "{name}: the coefficients must be a vector, got {}", p.ty());
    p
}

/// `p` with zeros before and after it.
fn padded(p: &Array, before: usize, after: usize) -> Array {
    lax::pad(p, lax::cast(&0.into(), p.dtype(), true), &[(before as isize, after as isize, 0)])
}

/// The value of `p` at each element of `x`. Further axes of `p` broadcast against `x`.
#[doc = example!(polyval(array![1, 0, -2], array![0, 3]) => "[-2  7]")]
#[track_caller]
pub fn polyval(p: impl Operand, x: impl Operand) -> Array {
    fused((), [p.to_array(), x.unsettled()], |(), operands| {
        let [p, x] = to_common(operands);
        require!(p.ndim() > 0, "polyval: the coefficients must have an axis, got {}", p.ty());
        let zero = lax::full_like(p.sum(0) + &x, 0);
        let (length, step) = (p.shape()[0], |total: Array, next: Array| total * &x + next);
        if length == 0 {
            return zero;
        }
        // Starting from the first coefficient keeps `0 * x` from making NaN of an infinity.
        let first = zero + p.get(0);
        if length <= UNROLLED {
            return (1..length).fold(first, |total, index| step(total, p.get(index)));
        }
        lax::scan(first, &p.get(1..), |total, next| (step(total, next), ())).0
    })
}

fn of_one_length(name: &str, operands: [Array; 2]) -> [Array; 2] {
    let length = operands[0].size().max(operands[1].size());
    operands.map(|p| padded(&coefficients(name, p.clone()), length - p.size(), 0))
}

/// The sum of two polynomials.
#[doc = example!(polyadd(array![1, 2, 3], array![10, 20]) => "[ 1 12 23]")]
#[track_caller]
pub fn polyadd(p: impl Operand, q: impl Operand) -> Array {
    fused((), [p.to_array(), q.to_array()], |(), operands| {
        let [p, q] = of_one_length("polyadd", operands);
        p + q
    })
}

/// The difference of two polynomials.
#[doc = example!(polysub(array![5, 2, 3], array![1, 1]) => "[5 1 2]")]
#[track_caller]
pub fn polysub(p: impl Operand, q: impl Operand) -> Array {
    fused((), [p.to_array(), q.to_array()], |(), operands| {
        let [p, q] = of_one_length("polysub", operands);
        p - q
    })
}

/// The product of two polynomials, in floating point.
#[doc = example!(polymul(array![1, 2], array![1, 3]) => "[1. 5. 6.]")]
#[track_caller]
pub fn polymul(p: impl Operand, q: impl Operand) -> Array {
    fused((), [p.to_array(), q.to_array()], |(), operands| {
        let [p, q] = operands
            .map(|p| padded(&coefficients("polymul", p.clone()), (p.size() == 0).into(), 0));
        convolve(p, q, Overlap::Full)
    })
}

/// The quotient and the remainder, in floating point. The remainder has the length of `p`.
#[doc = example!(polydiv(array![1, 5, 7], array![1, 2]).0 => "[1. 3.]")]
#[track_caller]
pub fn polydiv(p: impl Operand, divisor: impl Operand) -> (Array, Array) {
    fused_pair((), [p.to_array(), divisor.to_array()], |(), operands| {
        let [p, divisor] = to_common_inexact(operands).map(|p| coefficients("polydiv", p));
        require!(divisor.size() > 0, "polydiv: the divisor must have a coefficient");
        let degree = divisor.size() - 1;
        if p.size() <= degree {
            return (padded(&p.get(..0), 1, 0), p);
        }
        let (rest, quotient) = lax::scan(p.get(..degree), &p.get(degree..), |rest, next| {
            let rest = concatenate([rest, next.expand_dims(0)], 0);
            let factor = rest.get(0) / divisor.get(0);
            (rest.get(1..) - &factor * divisor.get(1..), factor)
        });
        (quotient, padded(&rest, p.size() - degree, 0))
    })
}

/// For the powers `count - 1` down to 0, what `order` integrations divide their coefficients by.
fn rising_factorials(like: &Array, count: usize, order: usize) -> Array {
    let [powers, steps] =
        [0, 1].map(|axis| lax::broadcasted_iota(like.dtype().real(), &[count, order], axis));
    flip((powers + steps + 1).prod(1), 0)
}

/// The derivative of this `order`, in floating point.
#[doc = example!(polyder(array![1, 5, 7], 1) => "[2. 5.]")]
#[track_caller]
pub fn polyder(p: impl Operand, order: usize) -> Array {
    fused(order, [p.to_array()], |order, [p]| {
        let p = to_inexact(&coefficients("polyder", p));
        let order = order.min(p.size());
        p.get(..p.size() - order) * rising_factorials(&p, p.size() - order, order)
    })
}

/// The antiderivative of this `order`, in floating point. Its constants of integration are zero.
#[doc = example!(polyint(array![2, 5], 1) => "[1. 5. 0.]")]
#[track_caller]
pub fn polyint(p: impl Operand, order: usize) -> Array {
    fused(order, [p.to_array()], |order, [p]| {
        let p = to_inexact(&coefficients("polyint", p));
        padded(&(&p / rising_factorials(&p, p.size(), order)), 0, order)
    })
}

/// The polynomial with these roots and a first coefficient of 1.
#[doc = example!(poly(array![2, 3]) => "[ 1. -5.  6.]")]
#[track_caller]
pub fn poly(roots: impl Operand) -> Array {
    fused((), [roots.to_array()], |(), [roots]| {
        require!(roots.ndim() == 1, "poly: the roots must be a vector, got {}", roots.ty());
        let roots = to_inexact(&roots);
        let one =
            padded(&lax::cast(&1.into(), roots.dtype(), false).expand_dims(0), 0, roots.size());
        lax::scan(one, &roots, |p, root| (&p - root * padded(&p.get(..-1), 1, 0), ())).0
    })
}
