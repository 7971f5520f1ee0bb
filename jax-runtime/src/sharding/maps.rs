//! Runs a function on each device of a mesh.

use std::borrow::Borrow;
use std::cell::Cell;

use super::{Mesh, PartitionSpec, spec};
use crate::array::{Placement, Spec};
use crate::error::{Result, ensure, error};
use crate::higher_order::Site;
use crate::ir::{Layout, ShardMap};
use crate::lax::leading_length;
use crate::passes::remove_dead_code;
use crate::passes::variance::settle;
use crate::tree::{self, OwnedTree, Tree};
use crate::{Array, ArrayType, scoped, trace};

/// The map whose function is being recorded.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub mesh: Mesh,
    /// Whether a gradient taken inside counts a replicated value once, not once on each device.
    pub tracks_replication: bool,
}

thread_local! {
    pub(super) static SCOPE: Cell<Option<Scope>> = const { Cell::new(None) };
}

pub(super) fn ensure_outside() -> Result<()> {
    let refusal = |_| Err(error!(Unsupported, "cannot be used inside `shard_map` or `pmap`"));
    SCOPE.get().map_or(Ok(()), refusal)
}

/// Runs `f` on each device of `mesh` with that device's block of every array, and joins the blocks
/// that it returns. In `f`, collectives such as [`psum`](crate::lax::psum) name the mesh's axes.
///
/// `in_specs` and `out_specs` each have one spec for all the leaves, or one for each leaf. Every
/// device gets the whole of an array that `f` captures.
///
/// ```
/// use jax::prelude::*;
/// use jax::sharding::{Mesh, shard_map, spec};
///
/// let mesh = Mesh::new([("i", jax::devices()?.len())])?;
/// let norm = shard_map(mesh, [spec("i")], [spec(())], |x: &Array| lax::psum(x.dot(x), "i").sqrt());
/// assert_eq!(norm(&jnp::ones([144])).to_string(), "12.0");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Panics
///
/// The returned function panics if a spec does not fit its array, if a result may vary along an
/// axis that its spec leaves out, or if a collective is in a branch or loop that only some devices
/// may take.
#[track_caller]
pub fn shard_map<P: ?Sized, X, Y: OwnedTree>(
    mesh: Mesh,
    in_specs: impl IntoIterator<Item = PartitionSpec>,
    out_specs: impl IntoIterator<Item = PartitionSpec>,
    f: impl Fn(&P) -> Y,
) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let (site, scope) = (Site::new("shard_map"), Scope { mesh, tracks_replication: true });
    let (in_specs, out_specs) = (Vec::from_iter(in_specs), Vec::from_iter(out_specs));
    move |x| map_blocks(site, scope, [&in_specs, &out_specs], x, |x| f(x.borrow()))
}

/// Runs `f` on each slice along the first axis of every leaf, one on each device, and stacks the
/// results. In `f`, collectives name that axis `axis_name`.
///
/// The devices are the first of the platform that the arguments are committed to, or else of the
/// default one. As in JAX, a gradient taken in `f` is the device's own, even for a captured array.
///
/// ```
/// use jax::prelude::*;
///
/// let shares = jax::sharding::pmap("i", |x: &Array| x / lax::psum(x, "i"));
/// assert_eq!(shares(&array![4.0]).to_string(), "[1.]");
/// ```
///
/// # Panics
///
/// The returned function panics unless the leaves have first axes of one length, and there are as
/// many devices; or as that of [`shard_map`] does.
#[track_caller]
pub fn pmap<P: ?Sized, X, Y: OwnedTree>(axis_name: &str, f: impl Fn(&P) -> Y) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let (site, specs) = (Site::new("pmap"), [spec(axis_name)]);
    move |x| {
        let mesh = site.unwrap(mesh_along(&specs[0].entries()[0][0], &tree::cloned_leaves(x)));
        map_blocks(site, Scope { mesh, tracks_replication: false }, [&specs, &specs], x, |x| {
            let slices = site.run(|| tree::map(&x, |block| block.reshape(&block.shape()[1..])));
            let y = f(slices.borrow());
            site.run(|| tree::map(&y, |slice| slice.reshape(slice.ty().stacked(1).shape())))
        })
    }
}

/// A mesh with a device for each row of `leaves`.
fn mesh_along(name: &str, leaves: &[Array]) -> Result<Mesh> {
    let (rows, place) = (leading_length(leaves)?, Placement::of(leaves)?.device);
    let devices = match place.members() {
        members if members.len() == rows => members.into(),
        _ => crate::devices_of(place.platform())?,
    };
    Mesh::first_of(&devices, &[(name, rows)])
}

fn layouts(mesh: Mesh, specs: &[PartitionSpec], types: &[&ArrayType]) -> Result<Vec<Layout>> {
    let count = types.len();
    ensure!(
        [1, count].contains(&specs.len()),
        "{specs:?} must be one spec, or one for each of {count} arrays"
    );
    specs.iter().cycle().zip(types).map(|(spec, ty)| spec.layout(mesh, ty)).collect()
}

#[track_caller]
fn map_blocks<X: Tree + ?Sized, Y: OwnedTree>(
    site: Site,
    scope: Scope,
    [in_specs, out_specs]: [&[PartitionSpec]; 2],
    x: &X,
    f: impl FnOnce(X::Owned) -> Y,
) -> Y {
    let leaves = tree::leaves(x);
    let (inputs, blocks) = site.unwrap(cut(scope.mesh, in_specs, &leaves));
    let (closed, y) = scoped::with(&SCOPE, Some(scope), || site.record_as(x, &blocks, f));
    tree::with_leaves(&y, apply_map(site, scope.mesh, &closed, (&leaves, inputs), out_specs))
}

/// The layout of each leaf, and the type of its blocks.
fn cut(mesh: Mesh, specs: &[PartitionSpec], leaves: &[&Array]) -> Result<(Vec<Layout>, Vec<Spec>)> {
    ensure_outside()?;
    let layouts = layouts(mesh, specs, &Vec::from_iter(leaves.iter().map(|leaf| leaf.ty())))?;
    let block = |(layout, leaf): (&Layout, &&Array)| {
        Ok(leaf.spec.with_shape(layout.block_type(leaf.ty())?.shape()))
    };
    let blocks = layouts.iter().zip(leaves).map(block).collect::<Result<_>>()?;
    Ok((layouts, blocks))
}

#[track_caller]
fn apply_map(
    site: Site,
    mesh: Mesh,
    closed: &trace::Closed,
    (leaves, inputs): (&[&Array], Vec<Layout>),
    out_specs: &[PartitionSpec],
) -> Vec<Array> {
    let whole = closed.captures.iter().map(|capture| Layout::replicated(mesh.0, capture.ndim()));
    let inputs = Vec::from_iter(whole.chain(inputs));
    // Sending each device only its block spares it a copy of the whole array.
    let send = |(x, layout): (&Array, &Layout)| match x.as_shards() {
        Some(shards) if shards.layout.mesh.group == mesh.0.group => Ok(x.clone()),
        _ if trace::is_active() => Ok(x.clone()),
        _ => x.laid_out(layout.clone()),
    };
    let operands = closed.captures.iter().chain(leaves.iter().copied()).zip(&inputs).map(send);
    let operands: Vec<_> = site.unwrap(operands.collect());
    site.apply(&Vec::from_iter(&operands), &closed.results, |b, operands| {
        let results = Vec::from_iter(closed.results.iter().map(|spec| &spec.ty));
        let (body, outputs) =
            (remove_dead_code(&closed.graph), layouts(mesh, out_specs, &results)?);
        let map = settle(&ShardMap { mesh: mesh.0, body, inputs, outputs })?;
        Ok(b.try_emit(map.into(), operands)?.into_vec())
    })
}
