//! The functions of polynomials that need a factorisation. As in NumPy, their names are in `jnp`.

use crate::error::require;
use crate::jit::fused;
use crate::jnp::{
    arange, coefficients, example, finfo, flip, to_common_inexact, to_inexact, where_,
};
use crate::{Array, Operand, linalg};

/// The complex roots, in no particular order: the eigenvalues of the companion matrix. Each leading
/// zero of `p` gives a NaN at the end. This needs what [`linalg::eigvals`] needs.
///
/// ```
/// # #[cfg(feature = "linalg")]
/// assert_eq!(format!("{:.1}", jax::jnp::roots(jax::array![1, -5, 6]).real().sort(0)), "[2.0 3.0]");
/// ```
#[track_caller]
pub fn roots(p: impl Operand) -> Array {
    fused((), [p.to_array()], |(), [p]| {
        let p = to_inexact(&coefficients("roots", p));
        let Some(count) = p.size().checked_sub(1).filter(|&count| count > 0) else {
            return p.get(..0).astype(p.dtype().complex());
        };
        let zeros = p.eq(0).cumprod(0).sum(0);
        let (places, degree) = (arange(count), count - &zeros);
        let (rows, is_used) = (places.expand_dims(1), places.lt(&degree));
        let first_row = where_(&is_used, -p.get(&places + &zeros + 1) / p.get(zeros), 0);
        // The rows that leading zeros leave get an eigenvalue beyond Cauchy's bound on the roots.
        let bound = 1 + first_row.abs().max(0);
        let companion = where_(rows.eq(0), first_row, rows.eq(&places + 1));
        let matrix = where_(rows.lt(degree), companion, rows.eq(places) * (2 * bound));
        let values = linalg::eigvals(matrix);
        where_(is_used, values.get(values.abs().argsort(0)), f64::NAN)
    })
}

/// The polynomial of this `degree` that is nearest to the points `(x, y)` in the sum of squares.
/// If `y` is a matrix, each of its columns gets a polynomial.
#[doc = example!(polyfit(array![0, 1, 2], array![1, 3, 5], 1) ~ "[2.000 1.000]")]
#[track_caller]
pub fn polyfit(x: impl Operand, y: impl Operand, degree: usize) -> Array {
    fused(degree, [x.to_array(), y.to_array()], |degree, operands| {
        let [x, y] = to_common_inexact(operands);
        require!(
            x.ndim() == 1 && x.size() > 0 && y.ndim() <= 2 && y.shape().starts_with(x.shape()),
            "polyfit: needs a nonempty vector and a value or a row for each element, got {} and {}",
            x.ty(),
            y.ty()
        );
        let powers = x.expand_dims(1).pow(flip(arange(degree.saturating_add(1)), 0));
        // Columns of one length keep the problem well conditioned.
        let scale = powers.abs().square().sum(0).sqrt();
        let cutoff = x.size() as f64 * finfo(x.dtype()).eps;
        (linalg::lstsq_with(powers / &scale, y, cutoff).0.t() / scale).t()
    })
}
