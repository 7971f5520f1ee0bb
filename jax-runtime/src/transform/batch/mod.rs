//! Batching: runs a graph on many lanes at once.
//!
//! A batched value has its lanes along a new first axis. A value that is the same in every lane
//! stays as it is, and so does all that is computed from such values alone.

mod collectives;
mod control;
mod divergence;
mod linalg;
mod rules;
mod windows;

use smallvec::SmallVec;

use crate::error::Result;
use crate::ir::{Builder, Graph, Value, Values};

#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    pub value: Value,
    pub is_batched: bool,
}

type Results = SmallVec<[Lanes; 2]>;

impl Lanes {
    pub fn batched(value: Value) -> Self {
        Self { value, is_batched: true }
    }

    pub fn shared(value: Value) -> Self {
        Self { value, is_batched: false }
    }
}

/// A number of lanes.
#[derive(Clone, Copy)]
pub(crate) struct Batch(pub usize);

impl Batch {
    /// Applies `graph` to each lane of `arguments`.
    pub fn apply(self, b: &mut Builder, graph: &Graph, arguments: &[Lanes]) -> Result<Vec<Lanes>> {
        b.interpret(graph, arguments, |b, equation, inputs| {
            if inputs.iter().any(|input| input.is_batched) {
                self.rule(b, equation, inputs)
            } else {
                Ok(b.emit_many(equation.op.clone(), &values(inputs))
                    .into_iter()
                    .map(Lanes::shared)
                    .collect())
            }
        })
    }

    /// The value with a first axis of lanes, repeated if it is shared.
    pub fn spread(self, b: &mut Builder, x: Lanes) -> Value {
        if x.is_batched { x.value } else { b.repeat(x.value, 0, self.0) }
    }

    pub fn spread_all(self, b: &mut Builder, all: &[Lanes]) -> Vec<Value> {
        all.iter().map(|&x| self.spread(b, x)).collect()
    }
}

fn values(all: &[Lanes]) -> Values {
    all.iter().map(|x| x.value).collect()
}

fn batchedness(all: &[Lanes]) -> Vec<bool> {
    all.iter().map(|x| x.is_batched).collect()
}

fn lanes(values: &[Value], batched: &[bool]) -> Results {
    values.iter().zip(batched).map(|(&value, &is_batched)| Lanes { value, is_batched }).collect()
}
