//! Asserts, after each operation, that it has made no NaN out of operands that had none.

use std::sync::Arc;

use crate::error::Result;
use crate::ir::{Assertion, Builder, CompareOp, Graph, Message, Op, Piece, UnaryOp, Value};

pub(super) fn with_nan_checks(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    graph.rewrite(|b, equation, inputs| {
        let op = &equation.op;
        let results = b.emit_many(op.map_bodies(with_nan_checks)?, inputs);
        // A constant NaN is meant, a body has its own checks, and so has another device.
        if inputs.is_empty() || !op.bodies().is_empty() || op.mesh().is_some() {
            return Ok(results);
        }
        let Some(mut made) = any_nan(b, &results, op.is_elementwise()) else { return Ok(results) };
        if let Some(inherited) = any_nan(b, inputs, op.is_elementwise()) {
            let is_new = b.unary(UnaryOp::Not, inherited);
            made = b.and(made, is_new);
        }
        let text = format!("`{}` made a NaN, here or in a derivative of this line", op.name());
        let assertion =
            Assertion { message: Message(vec![Piece::Text(text)]), location: equation.location };
        b.emit_many(Op::Assert(Arc::new(assertion)), &[made]);
        Ok(results)
    })
}

/// Whether any of `values` has a NaN, for each element or at all. `None` if none can.
fn any_nan(b: &mut Builder, values: &[Value], for_each_element: bool) -> Option<Value> {
    let mut found = None;
    for &value in values {
        if b.dtype(value).is_inexact() {
            let is_nan = b.compare(CompareOp::Ne, value, value);
            let is_nan = if for_each_element { is_nan } else { b.any(is_nan) };
            found = Some(found.map_or(is_nan, |found| b.or(found, is_nan)));
        }
    }
    found
}
