//! Batching of the operations that name a mesh. The lanes are never cut among devices.

use super::{Batch, Lanes, values};
use crate::ir::{Builder, Collective, Exchange, Layout, Value};

/// The layouts, with an axis of lanes in the flagged ones.
pub(super) fn with_lanes(layouts: &[Layout], batched: &[bool]) -> Vec<Layout> {
    let own = |(layout, &is_batched): (&Layout, &bool)| match is_batched {
        true => layout.stacked(&[]),
        false => layout.clone(),
    };
    layouts.iter().zip(batched).map(own).collect()
}

impl Batch {
    pub(super) fn collective(self, b: &mut Builder, op: &Collective, inputs: &[Lanes]) -> Value {
        let exchange = match op.exchange {
            Exchange::Gather { axis } => Exchange::Gather { axis: axis + 1 },
            Exchange::Scatter { axis } => Exchange::Scatter { axis: axis + 1 },
            ref other => other.clone(),
        };
        let mut operands = values(inputs);
        operands[0] = self.spread(b, inputs[0]);
        op.emit(b, exchange, &operands)
    }
}
