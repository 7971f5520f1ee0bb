//! Records a function as a module, and writes a module as text that any StableHLO consumer runs.

use std::borrow::Borrow;
use std::sync::Arc;

use super::Module;
use crate::backend::stablehlo::{self, Target};
use crate::backend::with_stack_for;
use crate::config::DEBUG_NANS;
use crate::error::{Result, caller, catch, error};
use crate::ir::{Graph, HostCall, Linalg, Op};
use crate::jit::embed_captures;
use crate::trace::{Closed, Region};
use crate::tree::{self, Tree};
use crate::{ArrayType, passes};

/// Records `f` for arguments of the types of `like`. The module takes the leaves of the argument
/// and gives those of the result, in order. Arrays that `f` captures become its constants.
///
/// ```
/// use jax::prelude::*;
///
/// let weights = array![[1.0, 2.0], [3.0, 4.0]];
/// let text = jax::export(|x: &Array| x.matmul(&weights), &jnp::zeros([2]))?.to_stablehlo()?;
///
/// let loaded = jax::Module::from_stablehlo(&text)?;
/// assert_eq!(loaded.call(&[array![1.0, 1.0]])?[0].to_string(), "[4. 6.]");
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If `f` fails, captures a traced value, or does what StableHLO cannot hold: a print, an
/// assertion, a user's kernel, `linalg::eig` or work on several devices.
#[track_caller]
pub fn export<P: ?Sized, X, Y: Tree>(f: impl FnOnce(&P) -> Y, like: &X) -> Result<Module>
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    let location = caller();
    let module = catch(|| {
        let mut region = Region::open();
        let inputs = region.inputs(tree::leaves(like).into_iter().map(|leaf| &leaf.spec));
        let result = f(tree::with_leaves(like, inputs).borrow());
        exportable(region.close(tree::leaves(&result))?)
    });
    module.flatten().map_err(|error| error.at(location))
}

fn exportable(function: Closed) -> Result<Module> {
    if let Some(traced) = function.captures.iter().find(|capture| capture.is_tracer()) {
        let ty = traced.ty();
        return Err(error!(
            Trace,
            "export: the function captures a traced {ty}; pass it as an argument"
        ));
    }
    lowered(&function.graph)?;
    Ok(Module::new(function))
}

/// The graph as a back end would get it, if that needs nothing of this process.
fn lowered(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    let (graph, assertions) = DEBUG_NANS.with(false, || passes::lower(graph))?;
    if !assertions.is_empty() {
        return Err(error!(Unsupported, "export: StableHLO cannot hold an assertion or a panic"));
    }
    refuse_host_code(&graph).map(|()| graph)
}

fn refuse_host_code(graph: &Graph) -> Result<()> {
    for equation in graph.equations() {
        let name = match &equation.op {
            Op::HostCall(call) => call.kernel.name(),
            Op::Linalg(Linalg::Eig { .. }) => "eig",
            Op::Constrain(_) | Op::ShardMap(_) | Op::Collective(_) => {
                let refusal =
                    error!(Unsupported, "export: a module runs on one device, not a mesh");
                return Err(refusal.at(equation.location));
            }
            op => {
                op.bodies().iter().try_for_each(|body| refuse_host_code(body))?;
                continue;
            }
        };
        return Err(runs_on_host(name).at(equation.location));
    }
    Ok(())
}

fn runs_on_host(name: &str) -> crate::Error {
    error!(Unsupported, "export: `{name}` runs Rust code on the host, which StableHLO cannot hold")
}

impl Module {
    /// The module as StableHLO text, with its constants. It runs in JAX, and
    /// [`from_stablehlo`](Self::from_stablehlo) reads it back.
    ///
    /// # Errors
    ///
    /// If a constant cannot be read from its device, or a loaded module has what [`export`] refuses.
    pub fn to_stablehlo(&self) -> Result<String> {
        let graph = lowered(&embed_captures(&self.0.function)?)?;
        with_stack_for(graph.depth(), || stablehlo::write(&graph, &[], &mut Portable))
    }
}

struct Portable;

impl Target for Portable {
    fn host_call(&mut self, call: &HostCall, _: Vec<ArrayType>) -> Result<u64> {
        Err(runs_on_host(call.kernel.name()))
    }

    fn is_stored(&self) -> bool {
        true
    }
}
