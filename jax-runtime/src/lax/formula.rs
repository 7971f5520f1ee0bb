//! Applies an elementwise formula that comes with its own derivative.

use crate::Array;
use crate::error::{OrRaise, caller};
use crate::ir::{Builder, CustomJvp, Op, Term};
use crate::jit::bind;

pub(super) type Formula = for<'a> fn(Term<'a>) -> Term<'a>;

/// `value` of inexact operands of one type. Its derivative is `slope` of the first, in the first.
pub(super) fn with_slope<const N: usize>(
    operands: [Array; N],
    value: impl for<'a> FnOnce([Term<'a>; N]) -> Term<'a>,
    slope: Formula,
) -> Array {
    let (b, types) = (Builder::new(caller()), vec![operands[0].ty().clone(); 2 * N + 1]);
    let primal = b.subgraph(&types[..N], |b, x| {
        Ok(vec![b.formula(|terms| value(std::array::from_fn(|i| terms.of(x[i]))).value)])
    });
    // The rule takes the operands, the result, then the operands' tangents, and gives the result too.
    let rule = b.subgraph(&types, |b, x| {
        Ok(vec![x[N], b.formula(|terms| (terms.of(x[N + 1]) * slope(terms.of(x[0]))).value)])
    });
    let custom = CustomJvp { primal: primal.or_raise(), rule: Some(rule.or_raise()), captures: 0 };
    bind(Op::CustomJvp(custom), &operands.each_ref())
}
