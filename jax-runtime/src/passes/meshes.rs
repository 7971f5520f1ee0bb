//! Makes the operations that name a mesh ready for a back end.
//!
//! On a mesh of one device they become plain operations, so such a program runs on any platform.

use std::sync::Arc;

use super::variance::{settle, settle_with_assertions};
use crate::error::Result;
use crate::ir::{Builder, Equation, Exchange, Graph, Op, Value, Values};
use crate::{ArrayType, DType};

pub(super) fn lower_meshes(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    if graph.contains(&|op| op.mesh().is_some()) { graph.rewrite(rule) } else { Ok(graph.clone()) }
}

fn rule(b: &mut Builder, equation: &Equation, inputs: &[Value]) -> Result<Values> {
    let op = &equation.op;
    let is_alone = op.mesh().is_some_and(|mesh| mesh.device_count() == 1);
    match op {
        Op::ShardMap(map) if is_alone => Ok(b.interpret(&settle(map)?.body, inputs, rule)?.into()),
        Op::ShardMap(map) => Ok(b.emit_many(settle_with_assertions(map)?.into(), inputs)),
        Op::Constrain(_) if is_alone => Ok(inputs.into()),
        Op::Collective(collective) if is_alone => {
            Ok(smallvec::smallvec![match &collective.exchange {
                Exchange::Index => b.zeros(&ArrayType::scalar(DType::I32)),
                Exchange::Permute(pairs) if pairs.is_empty() => b.full_like(inputs[0], 0.0),
                _ => inputs[0],
            }])
        }
        _ => Ok(b.emit_many(op.map_bodies(lower_meshes)?, inputs)),
    }
}
