//! Derivatives of the operations between devices.

use super::{Dual, primals};
use crate::ir::{Builder, Collective, CompareOp, Exchange, Reducer, Value};

pub(super) fn tangent(
    b: &mut Builder,
    collective: &Collective,
    inputs: &[Dual],
    result: Value,
) -> Option<Value> {
    let (mut operands, tangent) = (primals(inputs), inputs[0].tangent?);
    let Exchange::Reduce(Reducer::Max | Reducer::Min) = collective.exchange else {
        operands[0] = tangent;
        return Some(collective.emit(b, collective.exchange.clone(), &operands));
    };
    // Devices that tie share the derivative equally, as the elements of a `max` do.
    let attains = b.compare(CompareOp::Eq, operands[0], result);
    let terms = [b.mask(attains, tangent), b.convert(attains, b.dtype(result))];
    let [total, ties] = terms.map(|term| b.sum_along(collective.mesh, &collective.axes, term));
    Some(b.div(total, ties))
}
