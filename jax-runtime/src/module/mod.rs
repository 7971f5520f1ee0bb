//! Functions as StableHLO text: [`export`] writes one, and [`Module::from_stablehlo`] reads one.
//!
//! Reading has three steps. `parse` makes generic operations of the text, `limits` measures them,
//! and `translate` traces them into an ordinary graph.

mod export;
mod limits;
mod parse;
mod stored;
mod syntax;
mod translate;

use std::fmt;
use std::sync::Arc;

use arc_swap::ArcSwap;
pub use export::export;

use crate::array::Placement;
use crate::backend::{Buffers, with_stack_for};
use crate::error::{Result, caller, catch, ensure};
use crate::jit::{Program, apply, buffers_on, freeze_captures, into_arrays};
use crate::shape::joined;
use crate::trace::{self, Closed};
use crate::{Array, ArrayType, Device, config};

/// A function from arrays of fixed types to arrays, which can be stored as StableHLO text.
///
/// It is compiled on its first call on each device. Clones share those programs.
///
/// ```
/// use jax::prelude::*;
///
/// let module = jax::Module::from_stablehlo(
///     "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
///        %0 = stablehlo.multiply %x, %x : tensor<2xf32>
///        return %0 : tensor<2xf32>
///      }",
/// )?;
/// assert_eq!(module.call(&[array![2.0, 3.0]])?[0].to_string(), "[4. 9.]");
///
/// let total = |x: &Array| module.call(&[x.clone()]).unwrap()[0].sum(..);
/// assert_eq!(grad(total)(&array![2.0, 3.0]).to_string(), "[4. 6.]");
/// # Ok::<(), jax::Error>(())
/// ```
#[derive(Clone)]
pub struct Module(Arc<Inner>);

struct Inner {
    function: Closed,
    inputs: Vec<ArrayType>,
    outputs: Vec<ArrayType>,
    versions: ArcSwap<Vec<Arc<Version>>>,
}

/// The module compiled for one device.
struct Version {
    device: Device,
    settings: u32,
    program: Program,
    constants: Buffers,
}

impl Module {
    fn new(mut function: Closed) -> Self {
        let inputs = function.graph.input_types().split_off(function.captures.len());
        let outputs = function.graph.output_types();
        function.results =
            outputs.iter().map(|ty| crate::array::Spec::new(ty.clone(), false)).collect();
        Self(Arc::new(Inner { function, inputs, outputs, versions: ArcSwap::default() }))
    }

    /// Reads the function `main` of a StableHLO module in MLIR's text form, as JAX or
    /// [`to_stablehlo`](Self::to_stablehlo) prints it.
    ///
    /// # Errors
    ///
    /// If the text is malformed or ill typed, has a dynamic shape, recursion or an operation that
    /// this library lacks, or is past a limit of size or nesting. The message starts with the line
    /// and column.
    #[track_caller]
    pub fn from_stablehlo(text: &str) -> Result<Self> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let program = parse::parse(text)?;
        let (depth, location) = (limits::check(&program, text)?, caller());
        with_stack_for(depth, || translate::translate(&program, text, location)).map(Self::new)
    }

    /// The types of the arguments.
    pub fn input_types(&self) -> &[ArrayType] {
        &self.0.inputs
    }

    /// The types of the results.
    pub fn output_types(&self) -> &[ArrayType] {
        &self.0.outputs
    }

    /// Runs the function. During a trace it joins that trace, so it can be differentiated, batched
    /// and fused with what surrounds it.
    ///
    /// # Errors
    ///
    /// If the arguments do not have the [input types](Self::input_types), though a weak number
    /// adapts to its dtype; or if the device cannot compile or run the function.
    #[track_caller]
    pub fn call(&self, arguments: &[Array]) -> Result<Vec<Array>> {
        let location = caller();
        let results = match arguments.iter().map(Array::ty).eq(&self.0.inputs) {
            true => catch(|| self.0.call(arguments)),
            false => catch(|| self.0.call(&self.0.adapted(arguments)?)),
        };
        results.flatten().map_err(|error| error.at(location))
    }
}

impl Inner {
    fn adapted(&self, arguments: &[Array]) -> Result<Vec<Array>> {
        let (wanted, given) = (self.inputs.len(), arguments.len());
        ensure!(given == wanted, "the module takes {wanted} arguments, got {given}");
        let adapt = |(position, (x, ty)): (usize, (&Array, &ArrayType))| {
            let adapts = x.shape() == ty.shape() && x.adapts_to(ty.dtype);
            ensure!(
                x.ty() == ty || adapts,
                "argument {position} of the module must be {ty}, got {}",
                x.ty()
            );
            crate::lax::check_range(x, ty.dtype)?;
            Ok(crate::lax::adopt(x, ty.dtype, false))
        };
        arguments.iter().zip(&self.inputs).enumerate().map(adapt).collect()
    }

    fn call(&self, arguments: &[Array]) -> Result<Vec<Array>> {
        let Closed { graph, captures, results } = &self.function;
        if trace::is_active() {
            return Ok(apply(graph, &Vec::from_iter(captures.iter().chain(arguments)), results));
        }
        let mut placement = Placement::of(arguments)?;
        let version = self.version(placement.device)?;
        let mut buffers = buffers_on(placement.device, arguments)?;
        buffers.extend(version.constants.iter().cloned());
        let buffers = version.program.run(buffers, &mut placement)?;
        Ok(into_arrays(buffers, results, placement).collect())
    }

    fn version(&self, device: Device) -> Result<Arc<Version>> {
        let settings = config::fingerprint();
        let fits =
            |version: &&Arc<Version>| (version.device, version.settings) == (device, settings);
        if let Some(version) = self.versions.load().iter().find(fits) {
            return Ok(version.clone());
        }
        let (graph, constants) = freeze_captures(&self.function, device)?;
        let program = Program::compile(&graph, &vec![false; graph.inputs().len()], device)?;
        let version = Arc::new(Version { device, settings, program, constants });
        // Threads that miss together each compile, and one version stays.
        self.versions.rcu(|known| {
            Vec::from_iter(known.iter().filter(|other| !fits(other)).chain([&version]).cloned())
        });
        Ok(version)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [inputs, outputs] = [&self.0.inputs, &self.0.outputs].map(|all| joined(all, ", "));
        write!(f, "Module(({inputs}) -> ({outputs}))")
    }
}
