//! Translates the comparisons in StableHLO's own test programs, as assertions.

use std::sync::Arc;

use super::Step;
use super::elementwise::formula;
use crate::array::message;
use crate::error::{Result, caller, ensure};
use crate::ir::{Assertion, Op, Term};
use crate::{Array, DType, trace};

/// How far apart two finite floats may be.
#[derive(Clone, Copy)]
enum Tolerance {
    Ulps(u64),
    Absolute(f64),
}

pub(super) fn rule(name: &str, step: &Step) -> Result<Option<Vec<Array>>> {
    let tolerance = match name {
        "expect_eq" => Tolerance::Ulps(0),
        "expect_close" => Tolerance::Ulps(3),
        "expect_almost_eq" => Tolerance::Absolute(1e-3),
        _ => return Ok(None),
    };
    let [x, y] = step.operands()?;
    ensure!(x.ty() == y.ty(), "the operands must have one type");
    let agrees = formula([x, y], |[x, y]| match x.dtype() {
        dtype if dtype.is_float() => is_within(tolerance, x, y),
        dtype if dtype.is_complex() => {
            is_within(tolerance, x.real(), y.real()) & is_within(tolerance, x.imag(), y.imag())
        }
        _ => x.eq(y),
    })?;
    let (message, shown) =
        message::with_holes(format_args!("check.{name}: got\n{x}\nexpected\n{y}"));
    let (assertion, failed) = (Assertion { message, location: caller() }, !agrees.all(..));
    trace::emit(
        Op::Assert(Arc::new(assertion)),
        &Vec::from_iter([&failed].into_iter().chain(&shown)),
    )?;
    Ok(Some(Vec::new()))
}

fn is_within<'a>(tolerance: Tolerance, x: Term<'a>, y: Term<'a>) -> Term<'a> {
    let is_near = match tolerance {
        Tolerance::Absolute(most) => {
            !(x.convert(DType::F64) - y.convert(DType::F64)).abs().gt(most)
        }
        Tolerance::Ulps(most) => {
            let [a, b] = [x, y].map(|x| x.abs().bitcast(x.dtype().unsigned()));
            !(a + b).unless(x.lt(0.0).eq(y.lt(0.0)), a.max(b) - a.min(b)).gt(most)
        }
    };
    x.eq(y) | (x.nan() & y.nan()) | (x.finite() & y.finite() & is_near)
}
