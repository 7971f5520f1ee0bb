//! Turns recorded regions into `cond`, `scan` and `while`, for `lax` and for `#[jit]` bodies alike.
//!
//! Where control flow joins two values, a weak one adapts: it takes the other's dtype, and a weak
//! scalar takes its shape too. Strong values must have one type.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{adopt, broadcast_trailing};
use crate::array::Spec;
use crate::config::X64;
use crate::dtype::promote;
use crate::error::{OrRaise, Result, caller, ensure, error, raise};
use crate::ir::{Builder, Graph, Op, Scan, While};
use crate::jit::bind_many;
use crate::trace::{Closed, Identity, Region};
use crate::{Array, ArrayType, DType};

/// The type that both `a` and `b` can take.
pub(crate) fn join(a: &Spec, b: &Spec) -> Option<Spec> {
    let common = promote([a.promotable(), b.promotable()], X64.get());
    let shape = if a.is_weak() && a.ty.ndim() == 0 { b.ty.shape() } else { a.ty.shape() };
    let joined = Spec::new(ArrayType::new(common.dtype, shape), common.is_weak());
    let adapts = |x: &Spec| {
        x.ty == joined.ty || (x.is_weak() && (x.ty.ndim() == 0 || x.ty.shape() == shape))
    };
    (adapts(a) && adapts(b)).then_some(joined)
}

/// `x` with a type that [`join`] gave.
#[track_caller]
pub(crate) fn conform(x: &Array, spec: &Spec) -> Array {
    broadcast_trailing(&adopt(x, spec.ty.dtype, spec.is_weak()), spec.ty.shape())
}

/// Closes `region` with `outputs` conformed to `specs`, and then `rest` as they are.
#[track_caller]
fn close_as(mut region: Region, outputs: &[Array], specs: &[Spec], rest: &[Array]) -> Closed {
    region.resume();
    let mut conformed = Vec::new();
    for (output, spec) in outputs.iter().zip(specs) {
        conformed.push(conform(output, spec));
    }
    region.close(conformed.iter().chain(rest)).or_raise()
}

/// Widens the types of a loop's carry to hold what its body `produced`. If that changes any, the
/// body has to be recorded again, and the result is `false`.
pub(crate) fn settle(carry: &mut [Spec], produced: &[Array]) -> Result<bool> {
    let mut settled = true;
    for (spec, output) in carry.iter_mut().zip(produced) {
        let joined = join(spec, &output.spec).ok_or_else(|| {
            error!(
                Type,
                "a loop must keep the type of what it carries, but {} becomes {}",
                spec.ty,
                output.ty()
            )
        })?;
        settled &= joined == *spec;
        *spec = joined;
    }
    Ok(settled)
}

/// Gives the regions one list of captures, and returns it with their graphs.
#[track_caller]
pub(crate) fn share_captures(regions: &[Closed]) -> (Vec<Array>, Vec<Arc<Graph>>) {
    let (mut shared, mut positions) = (Vec::new(), FxHashMap::default());
    let mut position_of = |capture: &Array| {
        let mut add = || {
            shared.push(capture.clone());
            shared.len() - 1
        };
        match Identity::of(capture) {
            Some(identity) => *positions.entry(identity).or_insert_with(add),
            None => add(),
        }
    };
    let positions: Vec<Vec<_>> = regions
        .iter()
        .map(|region| region.captures.iter().map(&mut position_of).collect())
        .collect();

    let location = caller();
    let graphs = regions.iter().zip(positions).map(|(region, positions)| {
        let mut b = Builder::new(location);
        let captures: Vec<_> = shared.iter().map(|capture| b.input(capture.ty().clone())).collect();
        let mut arguments: Vec<_> = positions.iter().map(|&position| captures[position]).collect();
        arguments.extend(b.inputs(&region.graph.input_types()[positions.len()..]));
        let outputs = b.inline(&region.graph, &arguments);
        b.finish(outputs)
    });
    let graphs = graphs.collect();
    (shared, graphs)
}

#[track_caller]
pub(crate) fn bind_as<'a>(
    op: Op,
    operands: impl IntoIterator<Item = &'a Array>,
    results: &[Spec],
) -> Vec<Array> {
    let outputs = bind_many(op, &Vec::from_iter(operands));
    outputs
        .into_iter()
        .zip(results)
        .map(|(output, spec)| output.with_weakness(spec.is_weak()))
        .collect()
}

/// Checks that `condition` can steer a branch or a loop.
pub(crate) fn check_condition(condition: &Array) -> Result<()> {
    let ty = condition.ty();
    ensure!(
        ty.ndim() == 0,
        "a condition must be a scalar, got {ty}; `jnp::where_` chooses for each element, and `any` or `all` reduces"
    );
    ensure!(
        ty.dtype == DType::Bool,
        "a condition must be boolean, got {ty}; compare it with something"
    );
    Ok(())
}

/// Runs one of `branches`: suspended regions that have no inputs and equally many outputs.
/// `index` is as for [`Op::Cond`].
#[track_caller]
pub(crate) fn emit_cond(index: &Array, branches: Vec<(Region, Vec<Array>)>) -> Vec<Array> {
    let mut specs: Vec<_> = branches[0].1.iter().map(|output| output.spec.clone()).collect();
    for (_, outputs) in &branches[1..] {
        for (spec, output) in specs.iter_mut().zip(outputs) {
            let Some(joined) = join(spec, &output.spec) else {
                raise(error!(
                    Type,
                    "the branches must give values of one type, got {} and {}",
                    spec.ty,
                    output.ty()
                ));
            };
            *spec = joined;
        }
    }
    let mut bounds: Vec<_> = branches[0].1.iter().map(Array::bounds).collect();
    let mut closed = Vec::new();
    for (region, outputs) in branches {
        for (bounds, output) in bounds.iter_mut().zip(&outputs) {
            *bounds = bounds.zip(output.bounds()).map(|(others, own)| others.union(own));
        }
        closed.push(close_as(region, &outputs, &specs, &[]));
    }
    if specs.is_empty() && !closed.iter().any(|branch| branch.graph.has_effects()) {
        return Vec::new();
    }
    let (captures, graphs) = share_captures(&closed);
    let results = bind_as(Op::Cond(graphs), [index].into_iter().chain(&captures), &specs);
    results.into_iter().zip(bounds).map(|(result, bounds)| result.with_bounds(bounds)).collect()
}

/// A recorded loop body whose carry has settled.
pub(crate) struct Body {
    /// Its inputs are the carry, then in a scan one row of each scanned array.
    pub region: Region,
    pub specs: Vec<Spec>,
    pub initial: Vec<Array>,
    pub next: Vec<Array>,
}

impl Body {
    /// The closed region, with `ys` after the carry, and the initial carry in its settled types.
    #[track_caller]
    fn close(self, ys: &[Array]) -> (Closed, Vec<Array>) {
        let closed = close_as(self.region, &self.next, &self.specs, ys);
        let mut initial = Vec::new();
        for (value, spec) in self.initial.iter().zip(&self.specs) {
            initial.push(conform(value, spec));
        }
        (closed, initial)
    }

    /// Returns the final carry, then the stacked `ys`.
    #[track_caller]
    pub fn emit_scan(self, xs: &[Array], ys: &[Array], length: usize, reverse: bool) -> Vec<Array> {
        let (body, initial) = self.close(ys);
        let scan = Scan {
            body: body.graph,
            constants: body.captures.len(),
            carries: initial.len(),
            length,
            reverse,
        };
        bind_as(Op::Scan(scan), body.captures.iter().chain(&initial).chain(xs), &body.results)
    }

    /// Loops while `condition`, which is recorded on the carry, is true. Returns the final carry.
    #[track_caller]
    pub fn emit_while(self, condition: impl FnOnce(Vec<Array>) -> Array) -> Vec<Array> {
        let (body, initial) = self.close(&[]);
        let mut region = Region::open_conditional();
        let test = condition(region.inputs(&body.results));
        check_condition(&test).or_raise();
        let regions = [region.close([&test]).or_raise(), body];
        let (captures, graphs) = share_captures(&regions);
        let params = While {
            condition: graphs[0].clone(),
            body: graphs[1].clone(),
            constants: captures.len(),
        };
        bind_as(Op::While(params), captures.iter().chain(&initial), &regions[1].results)
    }
}
