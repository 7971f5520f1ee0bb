//! Recording a closure to compile it, or only to look at it.

use std::any::TypeId;
use std::borrow::Borrow;
use std::fmt;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::function::{Site, operands};
use crate::config::DISABLE_JIT;
use crate::error::{attribution, on_behalf_of};
use crate::ir::Graph;
use crate::jit::{Cache, Call, apply};
use crate::tree::{self, Leaves, OwnedTree, Tree};
use crate::{ArrayType, trace};

/// Compiles a closure, as the `#[jit]` attribute does a function. The closure is not rewritten,
/// unless it is inside a function with an attribute.
///
/// A closure that captures nothing is traced once for each type of argument. One that captures is
/// traced on every call, since what it captured may have changed; the compiled program is still
/// reused. So for the lowest cost per call, pass everything as the argument.
///
/// ```
/// use jax::prelude::*;
///
/// let softplus = jit(|x: &Array| x.exp().ln_1p());
/// assert_eq!(format!("{:.4}", softplus(&array![0.0])), "[0.6931]");
/// ```
#[track_caller]
pub fn jit<X, Y, F>(f: F) -> impl Fn(&X) -> Y
where
    X: Tree<Owned: Borrow<X>> + ?Sized,
    Y: OwnedTree,
    F: Fn(&X) -> Y,
{
    fn id_of<T: 'static>(_: &T) -> TypeId {
        TypeId::of::<T>()
    }
    // A closure's type differs for each instantiation of the function around it, and this one
    // borrows nothing even if `F` does.
    let instance = id_of(&|| ());
    let (site, cache) = (Site::new("jit"), (size_of::<F>() == 0).then(|| cache_for(instance)));
    move |x| match cache {
        _ if trace::is_active() || DISABLE_JIT.get() => f(x),
        Some(cache) => {
            let mut call = Call::new(cache, instance);
            call.tree("argument", x, false);
            let outside = attribution();
            let body =
                |leaves: &mut Leaves<'_>| on_behalf_of(outside, || f(x.rebuild(leaves).borrow()));
            site.run(|| call.lookup().run(body))
        }
        None => {
            let (closed, y) = site.record(x, |x| f(x.borrow()));
            let results = site.run(|| apply(&closed.graph, &operands(&closed, x), &closed.results));
            tree::with_leaves(&y, results)
        }
    }
}

/// The cache of one type of closure. A program has only so many, so they are never freed.
fn cache_for(instance: TypeId) -> &'static Cache {
    static CACHES: LazyLock<Mutex<FxHashMap<TypeId, &'static Cache>>> =
        LazyLock::new(Mutex::default);
    let mut caches = CACHES.lock().unwrap_or_else(PoisonError::into_inner);
    caches.entry(instance).or_insert_with(|| Box::leak(Box::new(Cache::new("a closure"))))
}

/// The graph of primitives that a function records. Print it to read it.
#[derive(Clone)]
pub struct Jaxpr(pub(crate) Arc<Graph>);

impl Jaxpr {
    /// The names of the primitives in order, each followed by those in its branches or its body.
    /// Constants are left out.
    pub fn primitives(&self) -> Vec<String> {
        fn collect(graph: &Graph, names: &mut Vec<String>) {
            for equation in graph.equations() {
                names.push(equation.op.name().into());
                equation.op.bodies().iter().for_each(|body| collect(body, names));
            }
        }
        let mut names = Vec::new();
        collect(&self.0, &mut names);
        names.retain(|name| name != "constant");
        names
    }
}

impl fmt::Display for Jaxpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Jaxpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The returned function records `f` without running it. The graph's inputs are the arrays that
/// `f` captured, then the argument's leaves.
///
/// ```
/// use jax::prelude::*;
///
/// let jaxpr = make_jaxpr(|x: &Array| x.sin().sum(..) * 2.0)(&jnp::zeros([3]));
/// assert_eq!(
///     jaxpr.to_string(),
///     "{ lambda a:float32[3]. let
///     b:float32[3] = sin a
///     c:float32[] = reduce_sum[axes=[0]] b
///     d:float32[] = mul c 2.0
///   in (d) }"
/// );
/// ```
#[track_caller]
pub fn make_jaxpr<P: ?Sized, X, Y: Tree>(f: impl Fn(&P) -> Y) -> impl Fn(&X) -> Jaxpr
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let site = Site::new("make_jaxpr");
    move |x| Jaxpr(site.record(x, |x| f(x.borrow())).0.graph)
}

/// The returned function gives the types of the leaves of `f`'s result, without running it.
///
/// ```
/// use jax::prelude::*;
///
/// let types = jax::eval_shape(|x: &Array| x.matmul(x.t()))(&jnp::zeros([2, 5]));
/// assert_eq!(types[0].to_string(), "float32[2,2]");
/// ```
#[track_caller]
pub fn eval_shape<P: ?Sized, X, Y: Tree>(f: impl Fn(&P) -> Y) -> impl Fn(&X) -> Vec<ArrayType>
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let record = make_jaxpr(f);
    move |x| record(x).0.output_types()
}
