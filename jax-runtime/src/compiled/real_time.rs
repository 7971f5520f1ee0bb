//! Calls of a compiled function on the caller's slices.

use std::fmt;
use std::sync::Arc;

use super::{Function, Signature};
use crate::backend::cpu::real_time::{Binding, Misfit, Plan, Role};
use crate::backend::{HostBuffer, with_stack_for};
use crate::error::{Error, Result, caller, error};
use crate::passes::{self, Assertions};
use crate::{ArrayType, DType, Element};

/// A compiled function that runs on the caller's slices and thread. No call allocates, takes a lock
/// or makes a system call, not even the first, except to describe an error.
///
/// It owns its workspace, so each thread needs one of its own.
///
/// ```
/// use jax::prelude::*;
///
/// let vector = jax::placeholder(DType::F32, [3]);
/// let mut dot = jax::compile_at(&(&vector, &vector), |(a, b)| a.dot(b))?.real_time()?;
///
/// let (a, b, mut product) = ([1.0f32, 2.0, 3.0], vec![4.0f32, 5.0, 6.0], [0.0f32]);
/// dot.call().argument(&a).argument(&b).result(&mut product).run()?;
/// assert_eq!(product, [32.0]);
/// # Ok::<(), jax::Error>(())
/// ```
pub struct RealTime {
    plan: Plan,
    own: Own,
    /// The results that tell of a failed assertion.
    report: Vec<HostBuffer>,
}

/// What a call needs and does not change.
struct Own {
    signature: Arc<Signature>,
    states: usize,
    constants: Vec<(DType, Arc<HostBuffer>)>,
    assertions: Assertions,
}

/// A [`RealTime`] call that is being given its slices: one for each leaf, in the order of the
/// leaves, with the leaf's elements in row-major order. A slice may start anywhere.
#[must_use = "nothing happens before `run`"]
pub struct RealTimeCall<'a> {
    binding: Binding<'a>,
    own: &'a Own,
    report: &'a mut [HostBuffer],
    misfit: Option<Misfit>,
}

impl RealTime {
    pub(super) fn new(function: &Function, states: usize) -> Result<Self> {
        let (graph, assertions) = passes::lower(&function.graph)?;
        if !graph.meshes().is_empty() {
            return Err(error!(Unsupported, "a real-time call runs on one device, not on a mesh"));
        }
        let plan = with_stack_for(graph.depth(), || Plan::compile(&graph, states))?;
        let signature = function.signature.clone();
        let captured = graph.input_types().into_iter().skip(signature.arguments.len());
        let constants = (captured.zip(&function.constants))
            .map(|(ty, buffer)| Ok((ty.dtype, buffer.to_host(&ty)?)))
            .collect::<Result<_>>()?;
        let report = assertions.result_types().iter().map(|ty| HostBuffer::zeroed(ty.bytes()));
        let report = report.collect::<Result<_>>()?;
        Ok(Self { plan, own: Own { signature, states, constants, assertions }, report })
    }

    /// Begins a call.
    #[inline]
    pub fn call(&mut self) -> RealTimeCall<'_> {
        let Self { plan, own, report } = self;
        RealTimeCall { binding: plan.bind(), own, report, misfit: None }
    }
}

impl<'a> RealTimeCall<'a> {
    /// Gives the next leaf of the argument, after those of the state if there is any.
    #[inline]
    pub fn argument<T: Element>(mut self, elements: &'a [T]) -> Self {
        self.misfit = self.misfit.or(self.binding.read(elements).err());
        self
    }

    /// Gives the place for the next leaf of the result, after those of the state if there is any.
    #[inline]
    pub fn result<T: Element>(mut self, elements: &'a mut [T]) -> Self {
        self.misfit = self.misfit.or(self.binding.write(Role::Result, elements).err());
        self
    }

    /// Gives the next leaf of the state, which the call replaces by its new value. See
    /// [`Compiled::real_time_with_state`](super::Compiled::real_time_with_state).
    #[inline]
    pub fn state<T: Element>(mut self, elements: &'a mut [T]) -> Self {
        self.misfit = self.misfit.or(self.binding.write(Role::State, elements).err());
        self
    }

    /// Runs the function to its end.
    ///
    /// # Errors
    ///
    /// If a slice is missing, is one too many, or has another dtype or length than its leaf; nothing
    /// is written then. If an assertion or a primitive fails; the state and the results then hold
    /// arbitrary values.
    #[track_caller]
    pub fn run(self) -> Result<()> {
        const FITS: &str = "the graph has these types";
        let Self { binding, own, report, misfit } = self;
        // Moving it shortens its borrow, so that the report can be read after the run.
        let mut binding = binding;
        let expected = [0, own.constants.len(), report.len()];
        if misfit.is_some() || binding.missing() != expected {
            return Err(own.mistake(misfit, binding.missing()).at(caller()));
        }
        for (dtype, data) in &own.constants {
            binding.read_buffer(*dtype, data).ok().expect(FITS);
        }
        for (ty, data) in own.assertions.result_types().iter().zip(&mut *report) {
            binding.write_buffer(ty.dtype, data).ok().expect(FITS);
        }
        binding.run()?;
        match report.first() {
            Some(failed) if failed.bytes() != [0; 4] => {
                own.assertions.check(&report.iter().map(HostBuffer::bytes).collect::<Vec<_>>())
            }
            _ => Ok(()),
        }
    }
}

impl Own {
    /// The error for a call that got a `misfit`, or else has the wrong number of slices to go.
    #[cold]
    fn mistake(&self, misfit: Option<Misfit>, missing: [usize; 3]) -> Error {
        let Signature { arguments, results, .. } = &*self.signature;
        if let Some(Misfit { role, position, dtype, length }) = misfit {
            let (whole, leaves) = match role {
                Role::State => ("state", &arguments[..self.states]),
                Role::Argument => ("argument", &arguments[..]),
                Role::Result => ("result", &results[..]),
            };
            let Some(leaf) = leaves.get(position) else {
                return error!(Type, "the call has more {whole} slices than the function takes");
            };
            let (name, given) = (leaf.name(whole), ArrayType::new(dtype, &[length]));
            return error!(Type, "{name} was compiled as {}, got a slice of {given}", leaf.ty);
        }
        let takes = [self.states, arguments.len() - self.states, results.len() - self.states];
        let hidden = [0, self.constants.len(), self.assertions.result_types().len()];
        let given = [0, 1, 2].map(|role| takes[role] + hidden[role] - missing[role]);
        error!(Type, "the call needs {takes:?} state, argument and result slices, got {given:?}")
    }
}

impl fmt::Debug for RealTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RealTime({})", self.own.signature)
    }
}
