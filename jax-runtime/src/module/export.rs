//! Records a function as a module, and writes a module as text that any StableHLO consumer runs.

use std::borrow::Borrow;

use super::Module;
use super::stored::{check, lowered, runs_on_host};
use crate::ArrayType;
use crate::backend::stablehlo::{self, Target};
use crate::backend::with_stack_for;
use crate::error::{Result, caller, catch, error};
use crate::ir::HostCall;
use crate::jit::embed_captures;
use crate::trace::{Closed, Region};
use crate::tree::{self, Tree};

/// Records `f` for arguments of the types of `like`. The module takes the leaves of the argument
/// and gives those of the result, in order. Arrays that `f` captures become its constants, and
/// its custom derivatives and `stop_gradient`s are kept.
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
    check(&function.graph)?;
    Ok(Module::new(function))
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
