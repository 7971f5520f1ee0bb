//! Brings the functions that XLA computes roughly to within 4 ULP.

use std::f64::consts::{E, FRAC_2_SQRT_PI};

use super::writer::{Operand, Operands, Writer};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::Term;

/// Above this, XLA's `exp` runs out of exponent and uses its polynomial beyond its range.
const LARGE: f64 = 88.0;

impl Writer<'_> {
    pub(super) fn formula<const N: usize>(
        &mut self,
        operands: [&Operand; N],
        formula: impl for<'a> FnOnce([Term<'a>; N]) -> Term<'a>,
    ) -> Result<Operands> {
        self.compose(&operands.map(Operand::clone), |b, x| {
            vec![b.formula(|terms| formula(std::array::from_fn(|i| terms.of(x[i]))).value)]
        })
    }

    pub(super) fn accurate_exp(&mut self, x: &Operand, results: &[ArrayType]) -> Result<Operands> {
        let lowered = self.formula([x], |[x]| x.unless(x.gt(LARGE), x - 1.0))?;
        let power = self.emit("stablehlo.exponential", &lowered, "", results);
        self.formula([x, &power[0]], |[x, power]| power.unless(x.gt(LARGE), power * E))
    }

    pub(super) fn accurate_expm1(&mut self, x: &Operand) -> Result<Operands> {
        self.formula([x], |[x]| {
            let series = (2..=9)
                .rev()
                .fold(x.constant(1.0), |rest, n| rest * x * f64::from(n).recip() + 1.0);
            (x.exp() - 1.0).unless(x.abs().lt(0.5), x * series)
        })
    }

    /// On a GPU, XLA's is 4.4 ULP out near 0.06. From 10 on, the result rounds to 1.
    pub(super) fn accurate_tanh(&mut self, x: &Operand) -> Result<Operands> {
        self.formula([x], |[x]| {
            let growth = (x.abs().min(10.0) * 2.0).expm1();
            (growth / (growth + 2.0)).times_sign_of(x)
        })
    }

    /// In `float64`, XLA's is 200 ULP out near -0.41.
    pub(super) fn accurate_log1p(
        &mut self,
        x: &Operand,
        results: &[ArrayType],
    ) -> Result<Operands> {
        let own = self.emit("stablehlo.log_plus_one", std::slice::from_ref(x), "", results);
        self.formula([x, &own[0]], |[x, own]| own.unless(x.lt(-0.25), (x + 1.0).log()))
    }

    /// In `float64`, XLA's inherits the error of its `log1p`, and loses half its digits near 1 by
    /// rounding a square. One step of Newton's method restores them.
    pub(super) fn accurate_erf_inv(
        &mut self,
        x: &Operand,
        results: &[ArrayType],
    ) -> Result<Operands> {
        let magnitude = self.formula([x], |[x]| x.abs())?;
        let root = self.emit("chlo.erf_inv", &magnitude, "", results);
        let [erf, erfc] = ["chlo.erf", "chlo.erfc"].map(|name| self.emit(name, &root, "", results));
        self.formula([x, &root[0], &erf[0], &erfc[0]], |[x, root, erf, erfc]| {
            let excess = (erf - x.abs()).unless(root.gt(1.0), (1.0 - x.abs()) - erfc);
            let refined = root - excess * (root * root).exp() * FRAC_2_SQRT_PI.recip();
            refined.unless(refined.nan(), root).times_sign_of(x)
        })
    }

    /// XLA raises to a rounded third, whose error one step of Newton's method removes.
    pub(super) fn accurate_cbrt(&mut self, x: &Operand, results: &[ArrayType]) -> Result<Operands> {
        let root = self.emit("stablehlo.cbrt", std::slice::from_ref(x), "", results);
        self.formula([x, &root[0]], |[x, root]| {
            let refined = root + (x / (root * root) - root) * (1.0 / 3.0);
            refined.unless(refined.nan(), root)
        })
    }
}
