//! One call of a `#[jit]` function: describe the arguments, look them up, then run or trace.

use std::any::{Any, TypeId};
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use smallvec::SmallVec;

use super::cache::{Cache, Entry, Signature};
use super::captures::freeze_captures;
use super::key::Key;
use super::program::{Program, buffers_on, into_arrays};
use crate::array::{Placement, Spec};
use crate::backend::Buffers;
use crate::config::{self, DISABLE_JIT};
use crate::error::{OrRaise, Result};
use crate::trace::{self, Closed, Region};
use crate::tree::{self, Leaves, OwnedTree, Static, Tree, Walker};
use crate::{Array, Device};

#[doc(hidden)]
pub struct Call<'a> {
    cache: &'static Cache,
    instance: TypeId,
    walker: Walker<'a>,
    arguments: SmallVec<[Argument; 8]>,
    /// The arguments with annotated fields, which are checked whenever the body runs.
    annotated: SmallVec<[(&'static str, &'a dyn Annotated); 4]>,
}

/// An argument that can check the annotations of its fields.
pub(crate) trait Annotated {
    fn check(&self, name: &str) -> Result<()>;
}

#[derive(Clone, Copy)]
struct Argument {
    name: &'static str,
    /// How many leaves and static values the walker has, with this argument's.
    leaves_end: u32,
    statics_end: u32,
    donatable: bool,
}

/// A call that no longer borrows its arguments.
#[doc(hidden)]
pub struct Pending(State);

enum State {
    /// The body runs as it is: it joins the open trace, or jit is disabled.
    Inline(Vec<Array>),
    Hit(Arc<Entry>, Buffers, Placement),
    Miss(Box<Miss>, Buffers, Placement),
}

struct Miss {
    cache: &'static Cache,
    signature: Signature,
    inputs: Vec<Spec>,
    donatable: Vec<bool>,
}

impl<'a> Call<'a> {
    /// `instance` tells the instantiations of a generic function apart, since they share `cache`.
    #[inline]
    pub fn new(cache: &'static Cache, instance: TypeId) -> Self {
        let (arguments, annotated) = (SmallVec::new(), SmallVec::new());
        Self { cache, instance, walker: Walker::default(), arguments, annotated }
    }

    /// Adds a traced argument. One that the function owns is `donatable`.
    #[inline]
    pub fn tree<T: Tree + ?Sized>(&mut self, name: &'static str, tree: &'a T, donatable: bool) {
        tree.walk(&mut self.walker);
        self.end_argument(name, donatable);
    }

    /// Follows [`Self::tree`], with the same argument.
    #[inline]
    pub(crate) fn note_annotations(&mut self, name: &'static str, argument: &'a dyn Annotated) {
        if std::mem::take(&mut self.walker.has_annotations) {
            self.annotated.push((name, argument));
        }
    }

    #[track_caller]
    fn check_annotations(&self) {
        self.annotated.iter().try_for_each(|(name, argument)| argument.check(name)).or_raise();
    }

    /// Adds a static argument.
    #[inline]
    pub fn fixed(&mut self, name: &'static str, value: &'a dyn Static) {
        self.walker.fixed(value);
        self.end_argument(name, false);
    }

    #[inline]
    fn end_argument(&mut self, name: &'static str, donatable: bool) {
        let (leaves_end, statics_end) =
            (self.walker.leaves.len() as u32, self.walker.statics.len() as u32);
        self.arguments.push(Argument { name, leaves_end, statics_end, donatable });
    }

    #[track_caller]
    pub fn lookup(self) -> Pending {
        let leaves = || self.walker.leaves.iter().copied();
        if trace::is_active() || DISABLE_JIT.get() {
            self.check_annotations();
            return Pending(State::Inline(leaves().cloned().collect()));
        }
        let placement = Placement::of(leaves()).or_raise();
        let buffers = buffers_on(placement.device, leaves()).or_raise();
        let mut key = Key::new(placement.device);
        key.add(&self.instance);
        leaves().for_each(|leaf| key.add_operand(leaf));
        Pending(match self.cache.find(key.words(), &self.walker) {
            Some(entry) => State::Hit(entry, buffers, placement),
            None => {
                self.check_annotations();
                State::Miss(self.miss(&key, placement.device), buffers, placement)
            }
        })
    }

    #[cold]
    fn miss(&self, key: &Key, device: Device) -> Box<Miss> {
        let structure = self.walker.structure();
        let (mut parts, mut donatable, mut statics_start) = (Vec::new(), Vec::new(), 0);
        for argument in &self.arguments {
            let (leaves_end, statics_end) =
                (argument.leaves_end as usize, argument.statics_end as usize);
            let describe = |leaf: &&Array| {
                format!("{}{}", if leaf.is_weak() { "weak " } else { "" }, leaf.ty())
            };
            let leaves = self.walker.leaves[donatable.len()..leaves_end].iter().map(describe);
            let statics =
                structure.statics[statics_start..statics_end].iter().map(ToString::to_string);
            parts.push((argument.name, leaves.chain(statics).collect()));
            donatable.resize(leaves_end, argument.donatable);
            statics_start = statics_end;
        }
        parts.push(("device", vec![device.to_string()]));
        parts.push(("settings", config::described()));
        let signature = Signature { key: key.words().into(), structure, parts };
        let inputs = self.walker.leaves.iter().map(|leaf| leaf.spec.clone()).collect();
        Box::new(Miss { cache: self.cache, signature, inputs, donatable })
    }
}

impl Pending {
    /// Finishes the call. `body` owns the arguments, and rebuilds each traced one from the leaves
    /// that it is given. It is gone before the program runs, so that what it owned can be donated.
    #[track_caller]
    #[inline]
    pub fn run<R: OwnedTree>(self, body: impl FnOnce(&mut Leaves<'_>) -> R) -> R {
        let Ok(result) = self.try_run(|leaves| Ok::<_, Infallible>(body(leaves)));
        result
    }

    /// As [`Self::run`], for a body that can fail while it is traced. Nothing is cached if it does.
    #[track_caller]
    #[inline]
    pub fn try_run<R: OwnedTree, E>(
        self,
        body: impl FnOnce(&mut Leaves<'_>) -> Result<R, E>,
    ) -> Result<R, E> {
        let (entry, arguments, mut placement) = match self.0 {
            State::Hit(entry, arguments, placement) => {
                drop(body);
                (entry, arguments, placement)
            }
            State::Inline(leaves) => return body(&mut Leaves::new(&mut leaves.into_iter())),
            State::Miss(miss, arguments, placement) => {
                let mut region = Region::open();
                let result = body(&mut Leaves::new(&mut region.inputs(&miss.inputs).into_iter()))?;
                let closed = region.close(tree::leaves(&result)).or_raise();
                (
                    miss.compile(closed, Box::new(result), placement.device).or_raise(),
                    arguments,
                    placement,
                )
            }
        };
        let results = entry.run(arguments, &mut placement).or_raise();
        let mut results = into_arrays(results, &entry.results, placement);
        let template: &R = entry.template.downcast_ref().expect("an instance has one result type");
        Ok(template.rebuild(&mut Leaves::new(&mut results)))
    }
}

impl Entry {
    fn run(&self, mut arguments: Buffers, placement: &mut Placement) -> Result<Buffers> {
        arguments.extend(self.constants.iter().cloned());
        self.program.run(arguments, placement)
    }
}

impl Miss {
    fn compile(
        mut self,
        closed: Closed,
        template: Box<dyn Any + Send + Sync>,
        device: Device,
    ) -> Result<Arc<Entry>> {
        let (graph, constants) = freeze_captures(&closed, device)?;
        self.donatable.resize(graph.inputs().len(), false);
        let program = Program::compile(&graph, &self.donatable, device)?;
        let (signature, results) = (self.signature, closed.results);
        let entry = Arc::new(Entry {
            signature,
            program,
            constants,
            template,
            results,
            used: AtomicBool::new(false),
        });
        self.cache.insert(entry.clone());
        Ok(entry)
    }
}
