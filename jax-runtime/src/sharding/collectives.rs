//! The operations between the devices of a `shard_map` or a `pmap`, which `lax` exports.

use super::AxisNames;
use super::maps::SCOPE;
use crate::axes::resolve_axis;
use crate::error::{OrRaise, Result, error, on_behalf_of_caller, require};
use crate::ir::{Collective, Exchange, Op, Reducer};
use crate::jit::bind;
use crate::shape::{inserted, without};
use crate::tree::{self, Tree};
use crate::{Array, DType, Integer, Operand};

/// A documentation example: a function of each device's `x`, and what one device gives for 3.
macro_rules! example {
    ($function:literal => $shown:literal) => {
        concat!(
            "\n```\nuse jax::prelude::*;\n\nlet f = jax::sharding::pmap(\"i\", |x: &Array| ",
            $function,
            ");\nassert_eq!(f(&array![3.0]).to_string(), \"",
            $shown,
            "\");\n```\n\n# Panics\n\nOutside a `shard_map` or `pmap` that has the named axes."
        )
    };
}

/// The devices along some axes of the mesh in scope.
struct Among(Collective);

impl Among {
    #[track_caller]
    fn named(function: &str, names: impl AxisNames) -> Self {
        Self::resolve(&names.into_names()).map_err(|error| error.context(function)).or_raise()
    }

    fn resolve(names: &[String]) -> Result<Self> {
        let unbound = || error!(Trace, "only a `shard_map` or a `pmap` has axes such as {names:?}");
        let mesh = SCOPE.get().ok_or_else(unbound)?.mesh;
        Ok(Self(Collective { mesh: mesh.0, axes: mesh.resolve(names)?, exchange: Exchange::Vary }))
    }

    #[track_caller]
    fn apply(&self, exchange: Exchange, operands: &[&Array]) -> Array {
        bind(Op::Collective(Box::new(Collective { exchange, ..self.0.clone() })), operands)
    }

    #[track_caller]
    fn extremum(&self, reducer: Reducer, x: &Array) -> Array {
        match x.dtype() {
            DType::Bool => self.extremum(reducer, &x.astype(DType::U8)).astype(DType::Bool),
            _ => self.apply(Exchange::Reduce(reducer), &[x]),
        }
    }

    /// Booleans are counted.
    #[track_caller]
    fn sum(&self, x: &Array) -> Array {
        let x = if x.dtype() == DType::Bool { &x.astype(DType::I32) } else { x };
        self.apply(Exchange::Reduce(Reducer::Sum), &[x])
    }
}

#[track_caller]
fn on_leaves<T: Tree>(x: T, among: Among, f: impl Fn(&Among, &Array) -> Array) -> T::Owned {
    on_behalf_of_caller(|| tree::map(&x, |leaf| f(&among, leaf)))
}

/// The sum of each array of a tree over the devices along `axes`. Booleans are counted.
#[doc = example!("lax::psum(x, \"i\")" => "[3.]")]
#[track_caller]
pub fn psum<T: Tree>(x: T, axes: impl AxisNames) -> T::Owned {
    on_leaves(x, Among::named("psum", axes), Among::sum)
}

/// The mean of each array of a tree over the devices along `axes`.
#[doc = example!("lax::pmean(x, \"i\")" => "[3.]")]
#[track_caller]
pub fn pmean<T: Tree>(x: T, axes: impl AxisNames) -> T::Owned {
    on_leaves(x, Among::named("pmean", axes), |among, x| {
        crate::jnp::divide(among.sum(x), among.0.size())
    })
}

/// The maximum of each array of a tree over the devices along `axes`. Devices that tie share its
/// derivative equally.
#[doc = example!("lax::pmax(x, \"i\")" => "[3.]")]
#[track_caller]
pub fn pmax<T: Tree>(x: T, axes: impl AxisNames) -> T::Owned {
    on_leaves(x, Among::named("pmax", axes), |among, x| among.extremum(Reducer::Max, x))
}

/// As [`pmax`], the minimum.
#[doc = example!("lax::pmin(x, \"i\")" => "[3.]")]
#[track_caller]
pub fn pmin<T: Tree>(x: T, axes: impl AxisNames) -> T::Owned {
    on_leaves(x, Among::named("pmin", axes), |among, x| among.extremum(Reducer::Min, x))
}

/// Sends each array of a tree from the first index of each pair to the second, along `axes`. No
/// index may send or receive twice, and a device that receives nothing gets zeros.
#[doc = example!("lax::ppermute(x, \"i\", [(0, 0)])" => "[3.]")]
#[track_caller]
pub fn ppermute<T: Tree>(
    x: T,
    axes: impl AxisNames,
    pairs: impl IntoIterator<Item = (usize, usize)>,
) -> T::Owned {
    let exchange = Exchange::Permute(pairs.into_iter().map(Into::into).collect());
    on_leaves(x, Among::named("ppermute", axes), |among, x| among.apply(exchange.clone(), &[x]))
}

/// Returns a tree unchanged, but counted as varying along `axes`. In a `shard_map`, the gradient
/// for a replicated array is summed over the devices; that for its `pvary` is each device's own.
#[doc = example!("lax::pvary(x, \"i\")" => "[3.]")]
#[track_caller]
pub fn pvary<T: Tree>(x: T, axes: impl AxisNames) -> T::Owned {
    on_leaves(x, Among::named("pvary", axes), |among, x| among.apply(Exchange::Vary, &[x]))
}

/// The `x` of every device along `axes`, stacked along a new `axis`. The result counts as varying.
#[doc = example!("lax::all_gather(x, \"i\", 0)" => "[[3.]]")]
#[track_caller]
pub fn all_gather(x: impl Operand, axes: impl AxisNames, axis: impl Integer) -> Array {
    let (among, x) = (Among::named("all_gather", axes), x.to_array());
    let axis = resolve_axis(axis.widened(), x.ndim() + 1, x.ty()).or_raise();
    among.apply(Exchange::Gather { axis }, &[&x.reshape(&inserted(x.shape(), axis, 1)[..])])
}

/// As [`all_gather`], concatenated along an existing `axis`.
#[doc = example!("lax::all_gather_tiled(x.reshape([1]), \"i\", 0)" => "[[3.]]")]
#[track_caller]
pub fn all_gather_tiled(x: impl Operand, axes: impl AxisNames, axis: impl Integer) -> Array {
    let (among, x) = (Among::named("all_gather_tiled", axes), x.to_array());
    let axis = resolve_axis(axis.widened(), x.ndim(), x.ty()).or_raise();
    among.apply(Exchange::Gather { axis }, &[&x])
}

/// The device's own slice along `axis` of the sum of `x` over the devices along `axes`. There must
/// be one slice for each device.
#[doc = example!("lax::psum_scatter(x.reshape([1]), \"i\", 0)" => "[3.]")]
#[track_caller]
pub fn psum_scatter(x: impl Operand, axes: impl AxisNames, axis: impl Integer) -> Array {
    let (among, x) = (Among::named("psum_scatter", axes), x.to_array());
    let (axis, size) = (resolve_axis(axis.widened(), x.ndim(), x.ty()).or_raise(), among.0.size());
    require!(
        x.shape()[axis] == size,
        "psum_scatter: axis {axis} must have length {size}, got {}",
        x.ty()
    );
    among.apply(Exchange::Scatter { axis }, &[&x]).reshape(&without(x.shape(), &[axis])[..])
}

/// As [`psum_scatter`], where each device gets an equal stretch of `axis`.
#[doc = example!("lax::psum_scatter_tiled(x.reshape([1]), \"i\", 0)" => "[[3.]]")]
#[track_caller]
pub fn psum_scatter_tiled(x: impl Operand, axes: impl AxisNames, axis: impl Integer) -> Array {
    let (among, x) = (Among::named("psum_scatter_tiled", axes), x.to_array());
    let axis = resolve_axis(axis.widened(), x.ndim(), x.ty()).or_raise();
    among.apply(Exchange::Scatter { axis }, &[&x])
}

/// The device's index along `axes`, in row-major order, as an `int32`.
#[doc = example!("x + lax::axis_index(\"i\")" => "[3.]")]
#[track_caller]
pub fn axis_index(axes: impl AxisNames) -> Array {
    Among::named("axis_index", axes).apply(Exchange::Index, &[])
}

/// The number of devices along `axes`.
#[doc = example!("x + lax::axis_size(\"i\")" => "[4.]")]
#[track_caller]
pub fn axis_size(axes: impl AxisNames) -> usize {
    Among::named("axis_size", axes).0.size()
}
