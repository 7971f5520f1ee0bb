//! Graphs, their equations and their values.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Builder, Op};
use crate::ArrayType;
use crate::error::{Location, Result};

/// Names an input of one graph, or a result of one of its equations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Value(pub(super) u32);

impl Value {
    /// A number below [`Graph::value_count`], for tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) type Values = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub(crate) struct Equation {
    pub op: Op,
    pub inputs: Values,
    pub outputs: Values,
    /// The line that made the equation, or the one that it was derived from. Equality ignores it.
    pub location: Location,
}

impl PartialEq for Equation {
    fn eq(&self, other: &Self) -> bool {
        (&self.op, &self.inputs, &self.outputs) == (&other.op, &other.inputs, &other.outputs)
    }
}

impl Eq for Equation {}

impl Hash for Equation {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.op, &self.inputs).hash(state);
    }
}

/// A function from arrays to arrays. Only a [`Builder`](super::Builder) makes one.
///
/// An output may be an input, and may occur twice.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    pub(super) types: Vec<ArrayType>,
    pub(super) inputs: Vec<Value>,
    pub(super) equations: Vec<Equation>,
    pub(super) outputs: Vec<Value>,
    pub(super) has_effects: bool,
    pub(super) by_lanes: Option<Arc<Graph>>,
}

impl Graph {
    pub fn inputs(&self) -> &[Value] {
        &self.inputs
    }

    pub fn equations(&self) -> &[Equation] {
        &self.equations
    }

    pub fn outputs(&self) -> &[Value] {
        &self.outputs
    }

    pub fn value_count(&self) -> usize {
        self.types.len()
    }

    /// A builder for a graph that is derived from this one.
    pub fn builder(&self) -> Builder {
        let first = self.equations.first();
        Builder::new(first.map_or(std::panic::Location::caller(), |equation| equation.location))
    }

    /// A graph with the same inputs, in which `rule` has replaced each equation.
    pub fn rewrite(
        &self,
        rule: impl FnMut(&mut Builder, &Equation, &[Value]) -> Result<Values>,
    ) -> Result<Arc<Self>> {
        let mut b = self.builder();
        let inputs = b.inputs(&self.input_types());
        let outputs = b.interpret(self, &inputs, rule)?;
        Ok(b.finish(outputs))
    }

    /// The same equations, with other values as the outputs.
    pub fn with_outputs(&self, outputs: Vec<Value>) -> Self {
        Self { outputs, by_lanes: None, ..self.clone() }
    }

    /// For a path that `vmap` has batched, a scan over the lanes that a back end may run instead.
    /// Only the idle lanes' results differ. No rewrite keeps it, except the removal of dead code.
    pub fn by_lanes(&self) -> Option<&Self> {
        self.by_lanes.as_deref()
    }

    /// The same graph, with a [scan over its lanes](Self::by_lanes).
    pub fn or_by_lanes(mut self: Arc<Self>, scan: Arc<Self>) -> Arc<Self> {
        Arc::make_mut(&mut self).by_lanes = Some(scan);
        self
    }

    pub fn has_effects(&self) -> bool {
        self.has_effects
    }

    pub fn ty(&self, value: Value) -> &ArrayType {
        &self.types[value.index()]
    }

    pub fn types(&self, values: &[Value]) -> Vec<ArrayType> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    pub fn input_types(&self) -> Vec<ArrayType> {
        self.types(&self.inputs)
    }

    pub fn output_types(&self) -> Vec<ArrayType> {
        self.types(&self.outputs)
    }

    /// For each output that is an input, the position of that input.
    pub fn forwarded_inputs(&self) -> Vec<Option<usize>> {
        let positions: FxHashMap<_, _> = self.inputs.iter().zip(0..).collect();
        self.outputs.iter().map(|output| positions.get(output).copied()).collect()
    }

    /// How many bodies and rules deep the graph goes.
    pub fn depth(&self) -> usize {
        let inner = self.equations.iter().flat_map(|equation| equation.op.bodies_and_rule());
        inner.map(|graph| 1 + graph.depth()).max().unwrap_or(0)
    }

    /// The most elements of any value, in this graph or in a body at any depth.
    pub fn largest_size(&self) -> usize {
        let bodies = self.equations.iter().flat_map(|equation| equation.op.bodies());
        let own = self.types.iter().map(ArrayType::size);
        own.chain(bodies.map(|body| body.largest_size())).max().unwrap_or(0)
    }

    /// As [`Self::contains`], looking into custom derivative rules too.
    pub fn may_run(&self, test: &dyn Fn(&Op) -> bool) -> bool {
        self.equations.iter().any(|equation| equation.op.may_run(test))
    }

    /// Whether any operation passes `test`, in this graph or in a body at any depth.
    pub fn contains(&self, test: &dyn Fn(&Op) -> bool) -> bool {
        let in_op = |op: &Op| test(op) || op.bodies().iter().any(|body| body.contains(test));
        self.equations.iter().any(|equation| in_op(&equation.op))
    }
}
