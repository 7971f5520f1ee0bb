//! Code that each device of a mesh runs on its own blocks, and the operations between devices.
//!
//! Inside such code a value either varies along an axis of the mesh or is the same all along it;
//! `passes::variance` works out which. A cotangent there is always one device's *part*: that of a
//! value which does not vary is the sum of the parts. So transposition needs to know what varies
//! only where cotangents meet the user, at [`Exchange::Total`] and [`Exchange::Part`].

use std::sync::Arc;

use super::{Builder, Equation, Graph, Layout, Mesh, Op, Reducer, Value};
use crate::error::{Result, ensure};
use crate::shape::{Dims, replaced};
use crate::{ArrayType, DType};

/// Runs `body` on each device's block of every operand, and joins the blocks of each result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ShardMap {
    pub mesh: &'static Mesh,
    pub body: Arc<Graph>,
    pub inputs: Vec<Layout>,
    /// An output of the body must not vary along an axis that its layout leaves out.
    pub outputs: Vec<Layout>,
}

/// An operation in the body of a [`ShardMap`], among the devices along some axes of its mesh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Collective {
    pub mesh: &'static Mesh,
    pub axes: Dims,
    pub exchange: Exchange,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Exchange {
    /// The sum, maximum or minimum over the devices.
    Reduce(Reducer),
    /// The devices' operands, concatenated.
    Gather { axis: usize },
    /// The device's own block of the sum.
    Scatter { axis: usize },
    /// Sends from the first index of each pair to the second. A device that gets nothing has zeros.
    Permute(Vec<[usize; 2]>),
    /// The device's index, an `i32`. There is no operand.
    Index,
    /// The identity, whose result counts as varying.
    Vary,
    /// `part, witnesses..`: the sum along the axes on which no witness varies.
    Total,
    /// `total, witnesses..`: an equal part for each device, along the axes on which no witness varies.
    Part,
}

impl From<ShardMap> for Op {
    fn from(map: ShardMap) -> Self {
        Self::ShardMap(Box::new(map))
    }
}

impl ShardMap {
    pub(super) fn infer(&self, operands: &[&ArrayType]) -> Result<Vec<ArrayType>> {
        let counts = [operands.len(), self.body.outputs().len()];
        ensure!(counts == [self.inputs.len(), self.outputs.len()], "each array must have a layout");
        let blocks = self.inputs.iter().zip(operands).map(|(layout, ty)| layout.block_type(ty));
        let (blocks, expected) = (blocks.collect::<Result<Vec<_>>>()?, self.body.input_types());
        ensure!(blocks == expected, "the blocks must be {expected:?}");
        let results = self.outputs.iter().zip(self.body.output_types());
        results.map(|(layout, ty)| layout.whole_type(&ty)).collect()
    }
}

impl Collective {
    /// The number of devices that take part.
    pub fn size(&self) -> usize {
        self.mesh.size_of(&self.axes)
    }

    /// Emits another exchange among the same devices.
    pub fn emit(&self, b: &mut Builder, exchange: Exchange, operands: &[Value]) -> Value {
        b.collective(self.mesh, &self.axes, exchange, operands)
    }

    /// Whether a device has to wait for the others.
    pub fn communicates(&self) -> bool {
        !matches!(self.exchange, Exchange::Index | Exchange::Vary | Exchange::Part)
    }

    pub(super) fn infer(&self, operands: &[&ArrayType]) -> Result<ArrayType> {
        let size = self.size();
        let x = match (&self.exchange, operands) {
            (Exchange::Index, []) => return Ok(ArrayType::scalar(DType::I32)),
            (Exchange::Total | Exchange::Part, &[x, ..]) => x,
            (exchange, _) => {
                ensure!(operands.len() == 1 && *exchange != Exchange::Index, "has one operand");
                operands[0]
            }
        };
        let in_domain = |reducer: Reducer| {
            let domain = reducer.domain();
            ensure!(domain.contains(x.dtype), "needs {} dtype", domain.description());
            Ok(())
        };
        let length_of = |axis: usize| {
            ensure!(axis < x.ndim(), "axis {axis} must be below the rank, {}", x.ndim());
            Ok(x.shape[axis])
        };
        match self.exchange {
            Exchange::Reduce(reducer) => in_domain(reducer)?,
            Exchange::Gather { axis } => {
                let length = length_of(axis)?.saturating_mul(size);
                return Ok(x.with_shape(&replaced(&x.shape, axis, length)));
            }
            Exchange::Scatter { axis } => {
                in_domain(Reducer::Sum)?;
                let length = length_of(axis)?;
                ensure!(
                    length.is_multiple_of(size),
                    "axis {axis} must divide among {size} devices"
                );
                return Ok(x.with_shape(&replaced(&x.shape, axis, length / size)));
            }
            Exchange::Permute(ref pairs) => {
                let mut seen = vec![[false; 2]; size];
                for (side, &index) in pairs.iter().flat_map(|pair| pair.iter().enumerate()) {
                    ensure!(index < size, "index {index} must be below the axis size, {size}");
                    let is_repeated = std::mem::replace(&mut seen[index][side], true);
                    ensure!(
                        !is_repeated,
                        "device {index} may {} only once",
                        ["send", "receive"][side]
                    );
                }
            }
            Exchange::Index | Exchange::Vary | Exchange::Total | Exchange::Part => {}
        }
        Ok(x.clone())
    }
}

impl Exchange {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Reduce(Reducer::Max) => "pmax",
            Self::Reduce(Reducer::Min) => "pmin",
            Self::Reduce(_) | Self::Total => "psum",
            Self::Gather { .. } => "all_gather",
            Self::Scatter { .. } => "psum_scatter",
            Self::Permute(_) => "ppermute",
            Self::Index => "axis_index",
            Self::Vary => "pvary",
            Self::Part => "cotangent_part",
        }
    }
}

impl Builder {
    pub fn collective(
        &mut self,
        mesh: &'static Mesh,
        axes: &[usize],
        exchange: Exchange,
        operands: &[Value],
    ) -> Value {
        let collective = Collective { mesh, axes: axes.into(), exchange };
        self.emit(Op::Collective(Box::new(collective)), operands)
    }

    /// The sum of `x` over the devices along `axes`, of which there may be none.
    pub fn sum_along(&mut self, mesh: &'static Mesh, axes: &[usize], x: Value) -> Value {
        match axes {
            [] => x,
            _ => self.collective(mesh, axes, Exchange::Reduce(Reducer::Sum), &[x]),
        }
    }

    /// One of `count` equal parts of `x`.
    pub fn part_of(&mut self, x: Value, count: usize) -> Value {
        if count == 1 { x } else { self.binary_with(super::BinaryOp::Div, x, count as f64) }
    }
}

impl Op {
    /// The mesh that the operation names.
    pub fn mesh(&self) -> Option<&'static Mesh> {
        match self {
            Self::Constrain(layout) => Some(layout.mesh),
            Self::ShardMap(map) => Some(map.mesh),
            Self::Collective(collective) => Some(collective.mesh),
            _ => None,
        }
    }
}

impl Graph {
    /// The meshes that the graph names at any depth, each once.
    pub fn meshes(&self) -> Vec<&'static Mesh> {
        let mut meshes = Vec::new();
        for Equation { op, .. } in self.equations() {
            let inner = op.bodies().into_iter().flat_map(|body| body.meshes());
            for mesh in op.mesh().into_iter().chain(inner) {
                if !meshes.contains(&mesh) {
                    meshes.push(mesh);
                }
            }
        }
        meshes
    }
}
