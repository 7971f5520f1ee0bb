//! Builds graphs one type-checked equation at a time.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Equation, Graph, Op, Value, Values};
use crate::ArrayType;
use crate::error::{Location, Result};

pub(crate) struct Builder {
    graph: Graph,
    /// For each value, the index of the equation that computes it.
    definitions: Vec<Option<u32>>,
    /// Given to each new equation.
    pub location: Location,
}

impl Builder {
    pub fn new(location: Location) -> Self {
        Self { graph: Graph::default(), definitions: Vec::new(), location }
    }

    /// Adds an input after those that exist. Equations may come before it.
    pub fn input(&mut self, ty: ArrayType) -> Value {
        let value = self.fresh(ty, None);
        self.graph.inputs.push(value);
        value
    }

    pub fn inputs(&mut self, types: &[ArrayType]) -> Vec<Value> {
        types.iter().map(|ty| self.input(ty.clone())).collect()
    }

    fn fresh(&mut self, ty: ArrayType, definition: Option<u32>) -> Value {
        let index = u32::try_from(self.graph.types.len()).expect("a graph has under 2^32 values");
        self.graph.types.push(ty);
        self.definitions.push(definition);
        Value(index)
    }

    pub fn ty(&self, value: Value) -> &ArrayType {
        self.graph.ty(value)
    }

    pub fn types(&self, values: &[Value]) -> Vec<ArrayType> {
        self.graph.types(values)
    }

    /// The equation that computes `value`, unless it is an input.
    pub fn definition(&self, value: Value) -> Option<&Equation> {
        let equation = self.definitions[value.index()]?;
        Some(&self.graph.equations[equation as usize])
    }

    /// Adds an equation, or says why the operands do not fit.
    pub fn try_emit(&mut self, op: Op, inputs: &[Value]) -> Result<Values> {
        let operands: SmallVec<[_; 4]> = inputs.iter().map(|&input| self.ty(input)).collect();
        let results = op.infer(&operands)?;
        drop(operands);
        let equation = Some(self.graph.equations.len() as u32);
        let outputs: Values = results.into_iter().map(|ty| self.fresh(ty, equation)).collect();
        self.graph.has_effects |= op.has_effects();
        self.graph.equations.push(Equation {
            op,
            inputs: Values::from_slice(inputs),
            outputs: outputs.clone(),
            location: self.location,
        });
        Ok(outputs)
    }

    /// Adds an equation that is well typed by construction.
    #[track_caller]
    pub fn emit_many(&mut self, op: Op, inputs: &[Value]) -> Values {
        match self.try_emit(op, inputs) {
            Ok(outputs) => outputs,
            Err(error) => crate::error::raise(error.at(self.location)),
        }
    }

    /// As [`Self::emit_many`], for an operation with one result.
    #[track_caller]
    pub fn emit(&mut self, op: Op, inputs: &[Value]) -> Value {
        self.emit_many(op, inputs)[0]
    }

    /// Copies `graph` in, applied to `arguments`, and returns its outputs.
    pub fn inline(&mut self, graph: &Graph, arguments: &[Value]) -> Vec<Value> {
        let copy = |b: &mut Self, equation: &Equation, inputs: &[Value]| {
            Ok(b.emit_many(equation.op.clone(), inputs))
        };
        self.interpret(graph, arguments, copy).expect("copying cannot fail")
    }

    /// Walks `graph` with a `T` for each of its values. `rule` turns those of an equation's
    /// operands into those of its results, and what it emits gets that equation's location.
    pub fn interpret<T: Clone, R: IntoIterator<Item = T>>(
        &mut self,
        graph: &Graph,
        arguments: &[T],
        mut rule: impl FnMut(&mut Self, &Equation, &[T]) -> Result<R>,
    ) -> Result<Vec<T>> {
        assert_eq!(arguments.len(), graph.inputs.len(), "one argument for each input");
        let outer = self.location;
        let mut known = ValueMap::new(graph);
        known.set_all(&graph.inputs, arguments.iter().cloned());
        for equation in &graph.equations {
            self.location = equation.location;
            let results = rule(self, equation, &known.get_all(&equation.inputs));
            known.set_all(&equation.outputs, results.map_err(|error| error.at(equation.location))?);
        }
        self.location = outer;
        Ok(known.get_all(&graph.outputs).into_vec())
    }

    /// Builds a separate graph, such as a loop's body, with inputs of the given types.
    pub fn subgraph(
        &self,
        input_types: &[ArrayType],
        build: impl FnOnce(&mut Self, &[Value]) -> Result<Vec<Value>>,
    ) -> Result<Arc<Graph>> {
        let mut inner = Self::new(self.location);
        let inputs = inner.inputs(input_types);
        let outputs = build(&mut inner, &inputs)?;
        Ok(inner.finish(outputs))
    }

    /// Puts the inputs in another order.
    pub fn reorder_inputs(&mut self, inputs: Vec<Value>) {
        assert_eq!(inputs.len(), self.graph.inputs.len(), "a permutation of the inputs");
        self.graph.inputs = inputs;
    }

    pub fn finish(mut self, outputs: Vec<Value>) -> Arc<Graph> {
        self.graph.outputs = outputs;
        Arc::new(self.graph)
    }
}

/// A `T` for some of the values of one graph.
pub(crate) struct ValueMap<T>(Vec<Option<T>>);

impl<T: Clone> ValueMap<T> {
    pub fn new(graph: &Graph) -> Self {
        Self(vec![None; graph.value_count()])
    }

    pub fn get(&self, value: Value) -> Option<T> {
        self.0[value.index()].clone()
    }

    pub fn get_all(&self, values: &[Value]) -> SmallVec<[T; 4]> {
        values.iter().map(|&value| self.get(value).expect("defined before its use")).collect()
    }

    pub fn set(&mut self, value: Value, item: T) {
        self.0[value.index()] = Some(item);
    }

    pub fn set_all(&mut self, values: &[Value], items: impl IntoIterator<Item = T>) {
        values.iter().zip(items).for_each(|(&value, item)| self.set(value, item));
    }
}
