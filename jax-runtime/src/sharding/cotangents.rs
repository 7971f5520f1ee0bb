//! Where cotangents pass between the user and reverse mode, inside a `shard_map`.
//!
//! The user sees the whole cotangent of a replicated value, and transposition works on each
//! device's part of it (see `ir::collective`). Outside a `shard_map` these functions do nothing.

use super::maps::SCOPE;
use crate::error::OrRaise;
use crate::ir::{Builder, Exchange, Mesh, Value};
use crate::{Array, trace};

fn mesh() -> Option<&'static Mesh> {
    SCOPE.get().filter(|scope| scope.tracks_replication).map(|scope| scope.mesh.0)
}

pub(crate) fn are_in_parts() -> bool {
    mesh().is_some()
}

/// This device's part of the cotangent of `primal`. One that varies is a part already.
pub(crate) fn part(b: &mut Builder, cotangent: Value, primal: Value) -> Value {
    let operands = [cotangent, primal, cotangent];
    mesh().map_or(cotangent, |mesh| b.collective(mesh, &[], Exchange::Part, &operands))
}

/// The whole cotangent of `primal`.
pub(crate) fn total(b: &mut Builder, part: Value, primal: Value) -> Value {
    mesh().map_or(part, |mesh| b.collective(mesh, &[], Exchange::Total, &[part, primal]))
}

/// Applies [`part`] or [`total`] to each cotangent that can exist.
#[track_caller]
pub(crate) fn convert_all(
    convert: fn(&mut Builder, Value, Value) -> Value,
    mut cotangents: Vec<Array>,
    primals: &[Array],
) -> Vec<Array> {
    for (cotangent, primal) in cotangents.iter_mut().zip(primals) {
        if are_in_parts() && cotangent.dtype().is_inexact() {
            let build =
                |b: &mut Builder, x: &[Value]| Ok(smallvec::smallvec![convert(b, x[0], x[1])]);
            let converted = trace::record([&*cotangent, primal], build).or_raise().remove(0);
            *cotangent = converted.with_weakness(cotangent.is_weak());
        }
    }
    cotangents
}
