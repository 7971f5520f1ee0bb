//! Rewrites that keep a graph's meaning. Each keeps the order and number of its effects.

mod assertions;
mod complex;
mod dead_code;
mod effects;
mod expand;
pub(crate) mod linalg;
mod meshes;
mod nan_checks;
mod prints;
mod products;
mod simplify;
mod simplify_control;
mod unroll;
pub(crate) mod variance;

use std::sync::Arc;

pub(crate) use assertions::Assertions;
pub(crate) use complex::{unary_by_parts, without_complex};
pub(crate) use dead_code::{prune, remove_dead_code, used_inputs, without_effects};
pub(crate) use effects::Threading;
pub(crate) use expand::Keep;
pub(crate) use products::without_float_products;
pub(crate) use simplify::simplify;
pub(crate) use unroll::emit_unrolled;

use crate::config::DEBUG_NANS;
use crate::error::Result;
use crate::ir::Graph;

/// Makes a graph ready for a back end. Its outputs are followed by those that report on the
/// returned assertions.
pub(crate) fn lower(graph: &Arc<Graph>) -> Result<(Arc<Graph>, Assertions)> {
    lower_keeping(graph, &|_, _| Ok(None))
}

/// As [`lower`], except for the operations that `keep` gives a form to stay in.
pub(crate) fn lower_keeping(graph: &Arc<Graph>, keep: &Keep) -> Result<(Arc<Graph>, Assertions)> {
    let graph = checked(expand::expand(&checked(remove_dead_code(graph)), keep)?);
    let graph = if DEBUG_NANS.get() { nan_checks::with_nan_checks(&graph)? } else { graph };
    let (graph, assertions) = assertions::into_results(&meshes::lower_meshes(&graph)?)?;
    Ok((checked(remove_dead_code(&checked(simplify(&checked(graph))))), assertions))
}

/// Verifies the result of a pass, in debug builds.
pub(crate) fn checked(graph: Arc<Graph>) -> Arc<Graph> {
    if cfg!(debug_assertions)
        && let Err(error) = graph.verify()
    {
        panic!("a pass made an invalid graph: {error}\n{graph}");
    }
    graph
}
