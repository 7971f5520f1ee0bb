//! Functions that are compiled ahead of time, for one type of argument.
//!
//! Nothing here compiles after [`compile`] has returned, except when asked for a [`RealTime`] form.

mod real_time;
mod signature;

use std::borrow::Borrow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use real_time::{RealTime, RealTimeCall};
use signature::Signature;

use crate::array::Placement;
use crate::axes::resolve_shape;
use crate::backend::{Buffers, MemoryUse, stablehlo, with_stack_for};
use crate::error::{OrRaise, Result, caller, catch, error};
use crate::ir::{Graph, HostCall};
use crate::jit::{Program, apply, buffers_on, freeze_captures, into_arrays};
use crate::trace::{self, Closed, Region};
use crate::tree::{self, OwnedTree, Tree, Walker};
use crate::{Array, ArrayType, DType, Device, Jaxpr, Shape, passes};

/// An array that has a type and no data, to describe an argument to [`compile`], or a tree that is
/// to be loaded from a file. Computing with it is an error.
///
/// ```
/// let images = jax::placeholder(jax::DType::U8, [1_000_000, 224, 224]);
/// assert_eq!(images.ty().to_string(), "uint8[1000000,224,224]");
/// ```
///
/// # Panics
///
/// If no array can have this shape.
#[track_caller]
pub fn placeholder(dtype: DType, shape: impl Shape) -> Array {
    let ty = ArrayType::new(dtype.granted(), &resolve_shape(&shape.integers()).or_raise());
    ty.check_limits().or_raise();
    trace::placeholder(ty)
}

/// Compiles `f` now, for arguments with the structure and types of `like`, whose data is not read.
/// What `f` captures keeps the value that it has now.
///
/// ```
/// use jax::prelude::*;
///
/// let slope = jax::compile(grad(|x: &Array| x.square().sum(..)), &jax::placeholder(DType::F32, [2]))?;
/// assert_eq!(slope.call(array![1.0, 2.0])?.to_string(), "[2. 4.]");
/// assert_eq!(
///     slope.call(array![1, 2, 3]).unwrap_err().message(),
///     "the argument was compiled as float32[2], got int32[3]"
/// );
/// # Ok::<(), jax::Error>(())
/// ```
///
/// # Errors
///
/// If an operation in `f` does not fit its operands, or the device refuses the program.
#[track_caller]
pub fn compile<P: ?Sized, X, Y: OwnedTree>(
    f: impl FnOnce(&P) -> Y,
    like: &X,
) -> Result<Compiled<X::Owned, Y>>
where
    X: Tree<Owned: Borrow<P>> + ?Sized,
{
    compile_at(like, |x| f(x.borrow()))
}

/// As [`compile`], with the types first. The closure needs no annotations, and owns its argument,
/// so it can consume a [`Key`](crate::Key).
///
/// # Errors
///
/// As for [`compile`].
#[track_caller]
pub fn compile_at<X: Tree + ?Sized, Y: OwnedTree>(
    like: &X,
    f: impl FnOnce(X::Owned) -> Y,
) -> Result<Compiled<X::Owned, Y>> {
    let (location, leaves) = (caller(), tree::leaves(like));
    let compiled = catch(|| {
        let mut region = Region::open();
        let result = f(tree::with_leaves(like, region.inputs(leaves.iter().map(|x| &x.spec))));
        let closed = region.close(tree::leaves(&result))?;
        let placement = Placement::of(leaves.iter().copied().chain(&closed.captures))?;
        let function = Function::new(closed, placement, Signature::new(like, &result))?;
        function.program.prepare(&leaves, &function.constants)?;
        Ok(Compiled { function, result, argument: PhantomData })
    });
    compiled.flatten().map_err(|error| error.at(location))
}

/// A function from an `X` to a `Y`, compiled for one structure, set of types and device.
/// [`compile`] makes one. Many threads may call it at once.
pub struct Compiled<X, Y> {
    function: Function,
    /// It holds tracers that have ended, and serves only for its structure.
    result: Y,
    argument: PhantomData<fn(X)>,
}

/// The part of a [`Compiled`] that is not generic.
struct Function {
    signature: Arc<Signature>,
    closed: Closed,
    /// Takes the arguments, then `constants`.
    graph: Arc<Graph>,
    constants: Buffers,
    program: Program,
    placement: Placement,
}

impl<X, Y: OwnedTree> Compiled<X, Y> {
    /// Calls the function. `argument` may borrow its parts, as `(&weights, state)` does. An array
    /// that it owns, and that nobody else holds, is donated: a result may take its memory.
    ///
    /// During a trace, the function's graph joins the trace.
    ///
    /// # Errors
    ///
    /// If the argument differs from the compiled one in its structure or a type, is committed to
    /// another device, or is sharded in another way. If an assertion or the device fails.
    #[track_caller]
    pub fn call(&self, argument: impl Tree<Owned = X>) -> Result<Y> {
        let (function, location) = (&self.function, caller());
        let walker = Walker::over(&argument);
        let results = match function.signature.check(&walker) {
            Err(error) => Err(error),
            Ok(()) if trace::is_active() => function.join_trace(&walker.leaves),
            Ok(()) => {
                let buffers = function.buffers(&walker.leaves);
                drop(walker);
                // The buffers are then the last handles to what it owned.
                drop(argument);
                buffers.and_then(|buffers| function.run(buffers))
            }
        };
        Ok(tree::with_leaves(&self.result, results.map_err(|error| error.at(location))?))
    }

    /// The device that the function runs on: the one that its example arguments or captures were
    /// committed to, or else the default when it was compiled. Of a mesh, it is the first.
    pub fn device(&self) -> Device {
        self.function.placement.device.members()[0]
    }

    /// The graph that was recorded. Its inputs are the argument's leaves, then the large arrays that
    /// the function captured.
    pub fn jaxpr(&self) -> Jaxpr {
        Jaxpr(self.function.graph.clone())
    }

    /// The simplified program as StableHLO text, for reading. It has the inputs of [`Self::jaxpr`].
    ///
    /// # Errors
    ///
    /// If an operation has no form in StableHLO.
    pub fn stablehlo(&self) -> Result<String> {
        let (graph, _) = passes::lower(&self.function.graph)?;
        let donatable = self.function.signature.donatable(&graph);
        let mut reader = Listing { host_calls: 0 };
        with_stack_for(graph.depth(), || stablehlo::write(&graph, &donatable, &mut reader))
    }

    /// The memory that a call needs.
    ///
    /// ```
    /// let double = jax::compile_at(&jax::placeholder(jax::DType::F32, [1 << 20]), |x| x * 2.0)?;
    /// let memory = double.memory()?;
    /// assert_eq!((memory.arguments, memory.reused), (4 << 20, 4 << 20));
    /// # Ok::<(), jax::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the device's plugin does not tell.
    pub fn memory(&self) -> Result<MemoryUse> {
        self.function.program.memory()
    }

    /// Prepares [`RealTime`] calls on the embedded engine, whatever [`Self::device`] is.
    ///
    /// # Errors
    ///
    /// If the function has an operation that may allocate or wait: a print, `eig`, or a primitive
    /// that does not promise [otherwise](crate::primitive::Primitive::is_real_time).
    pub fn real_time(&self) -> Result<RealTime> {
        RealTime::new(&self.function, 0)
    }
}

impl<State, Argument, Output> Compiled<(State, Argument), (State, Output)> {
    /// As [`Self::real_time`], for a function from `(state, argument)` to `(state, result)`. Each
    /// call updates the [state](RealTimeCall::state) in place.
    ///
    /// # Errors
    ///
    /// As for [`Self::real_time`], and if the state changes its type.
    pub fn real_time_with_state(&self) -> Result<RealTime> {
        RealTime::new(&self.function, self.function.signature.states()?)
    }
}

impl<X, Y> fmt::Debug for Compiled<X, Y> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Compiled({} on {})", self.function.signature, self.function.placement.device)
    }
}

impl Function {
    fn new(closed: Closed, placement: Placement, signature: Signature) -> Result<Self> {
        let placement = Device::named_by(&closed.graph)?.map_or(placement, Placement::on);
        let (graph, constants) = freeze_captures(&closed, placement.device)?;
        let program = Program::compile(&graph, &signature.donatable(&graph), placement.device)?;
        Ok(Self { signature: Arc::new(signature), closed, graph, constants, program, placement })
    }

    fn buffers(&self, leaves: &[&Array]) -> Result<Buffers> {
        let (given, own) = (Placement::of(leaves.iter().copied())?, self.placement.device);
        if given.committed && given.device != own {
            return Err(error!(
                Device,
                "the function was compiled for {own}, and an argument is committed to {}",
                given.device
            ));
        }
        if own.is_group() {
            return buffers_on(own, &self.signature.sharded_as_compiled(leaves)?);
        }
        buffers_on(own, leaves.iter().copied())
    }

    fn run(&self, mut buffers: Buffers) -> Result<Vec<Array>> {
        buffers.extend(self.constants.iter().cloned());
        let mut placement = self.placement;
        let results = self.program.run(buffers, &mut placement)?;
        Ok(into_arrays(results, &self.closed.results, placement).collect())
    }

    fn join_trace(&self, leaves: &[&Array]) -> Result<Vec<Array>> {
        let Closed { graph, captures, results } = &self.closed;
        let operands: Vec<_> = captures.iter().chain(leaves.iter().copied()).collect();
        catch(|| apply(graph, &operands, results))
    }
}

/// A reader, as the consumer of StableHLO.
struct Listing {
    host_calls: u64,
}

impl stablehlo::Target for Listing {
    fn host_call(&mut self, _: &HostCall, _: Vec<ArrayType>) -> Result<u64> {
        self.host_calls += 1;
        Ok(self.host_calls - 1)
    }
}
