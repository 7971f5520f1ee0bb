//! Lowers the operations that name a mesh, to StableHLO's collectives and the `sdy` dialect of
//! Shardy, XLA's partitioner.
//!
//! In the text a device's partition is its position. A mesh is named by its sizes and an axis by
//! its number, so meshes that differ only in their names are one mesh to the partitioner.

use std::ops::Range;
use std::slice;

use super::control::signature;
use super::syntax::list;
use super::writer::{Operand, Operands, Writer, array_types};
use crate::error::{Result, error};
use crate::ir::{
    BinaryOp, Builder, Collective, CompareOp, Exchange, HostCall, Layout, Mesh, Op, Reducer,
    ShardMap,
};
use crate::shape::joined;
use crate::{ArrayType, DType};

/// How the arguments and results of a program for several devices are laid out.
pub(crate) struct Partitioning {
    /// The mesh on which replicated arrays are taken to be.
    pub mesh: &'static Mesh,
    pub inputs: Vec<Layout>,
    /// `None` leaves the choice to the partitioner.
    pub outputs: Vec<Option<Layout>>,
}

/// What the writer keeps track of for a program that names a mesh.
#[derive(Default)]
pub(super) struct Meshes {
    named: Vec<&'static [usize]>,
    channels: usize,
    is_in_map: bool,
}

fn symbol(sizes: &[usize]) -> String {
    format!("@mesh_{}", joined(sizes, "x"))
}

fn axis_names(axes: &[usize]) -> String {
    list(axes.iter().map(|axis| format!("\"{axis}\"")))
}

/// An attribute that holds a table of positions.
fn table(rows: &[Vec<usize>]) -> String {
    let text = list(rows.iter().map(|row| format!("[{}]", list(row))));
    format!("dense<[{text}]> : tensor<{}x{}xi64>", rows.len(), rows[0].len())
}

impl Meshes {
    /// The attribute of an argument or a result of `main`.
    pub fn attribute(&mut self, layout: &Layout) -> String {
        format!("sdy.sharding = #sdy.sharding{}", self.spell(layout))
    }

    /// A line that declares each mesh that has been named.
    pub fn declarations(&self) -> String {
        let declare = |sizes: &&[usize]| {
            let axes = sizes.iter().enumerate().map(|(axis, size)| format!("\"{axis}\"={size}"));
            format!("  sdy.mesh {} = <[{}]>\n", symbol(sizes), list(axes))
        };
        self.named.iter().map(declare).collect()
    }

    fn spell(&mut self, Layout { mesh, cuts }: &Layout) -> String {
        self.spell_cuts(mesh, cuts.iter().map(|cut| axis_names(cut)))
    }

    fn spell_cuts(&mut self, mesh: &'static Mesh, cuts: impl Iterator<Item = String>) -> String {
        if !self.named.contains(&&mesh.sizes[..]) {
            self.named.push(&mesh.sizes);
        }
        format!("<{}, [{}]>", symbol(&mesh.sizes), list(cuts.map(|cut| format!("{{{cut}}}"))))
    }

    fn per_value<'a>(&mut self, layouts: impl Iterator<Item = &'a Layout>) -> String {
        format!("#sdy.sharding_per_value<[{}]>", list(layouts.map(|layout| self.spell(layout))))
    }

    fn next_channel(&mut self) -> String {
        self.channels += 1;
        format!("channel_handle = #stablehlo.channel_handle<handle = {}, type = 1>", self.channels)
    }
}

impl Writer<'_> {
    pub(super) fn constrain(&mut self, layout: &Layout, x: &[Operand]) -> Operands {
        let attributes = format!("sharding = #sdy.sharding{}", self.meshes.spell(layout));
        self.emit("sdy.sharding_constraint", x, &attributes, &array_types(x))
    }

    /// `x`, of which the partitioner may cut any axis but these.
    pub(super) fn uncut_along(&mut self, axes: Range<usize>, x: &Operand) -> Operand {
        let Some(mesh) = self.automatic_mesh().filter(|_| !axes.is_empty()) else {
            return x.clone();
        };
        let cuts =
            (0..x.ty().ndim()).map(|axis| if axes.contains(&axis) { "" } else { "?" }.into());
        let attributes = format!("sharding = #sdy.sharding{}", self.meshes.spell_cuts(mesh, cuts));
        let (x, ty) = (slice::from_ref(x), slice::from_ref(x.ty()));
        self.emit("sdy.sharding_constraint", x, &attributes, ty).remove(0)
    }

    /// `x`, whole and row-major. XLA's CPU compiler lets the memory order of a collective spread to
    /// operations that then fail on it, but not through a vector.
    pub(super) fn row_major(&mut self, x: &Operand) -> Operand {
        if self.target.partitioning().is_none() || self.is_for_accelerator() {
            return x.clone();
        }
        let (ty, flat) = (x.ty().clone(), x.ty().with_shape(&[x.ty().size()]));
        let steps = [("reshape", &flat), ("optimization_barrier", &flat), ("reshape", &ty)];
        let mut x = self.uncut_along(0..ty.ndim(), x);
        for (name, ty) in steps {
            x = self.emit(&format!("stablehlo.{name}"), &[x], "", slice::from_ref(ty)).remove(0);
        }
        self.uncut_along(0..ty.ndim(), &x)
    }

    pub(super) fn shard_map(
        &mut self,
        map: &ShardMap,
        operands: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let ordered = map.body.has_effects();
        let token = ordered.then(|| Layout::replicated(map.mesh, 0));
        let [inputs, outputs] = [&map.inputs, &map.outputs]
            .map(|layouts| self.meshes.per_value(layouts.iter().chain(&token)));
        let attributes = format!(
            "in_shardings = {inputs}, out_shardings = {outputs}, \
             manual_axes = #sdy<manual_axes{{{}}}>",
            axis_names(&map.mesh.all_axes())
        );
        let operands = self.with_token(operands.to_vec(), ordered);
        let results = self.begin("sdy.manual_computation", &operands, &signature(results, ordered));
        self.meshes.is_in_map = true;
        self.region_ending(
            "sdy.return",
            &signature(&map.body.input_types(), ordered),
            |w, blocks| {
                let blocks = w.take_token(blocks, ordered);
                let outputs = w.graph(&map.body, &blocks)?;
                Ok(w.with_token(outputs, ordered))
            },
        )?;
        self.meshes.is_in_map = false;
        self.end(&operands, &attributes, &results);
        Ok(self.take_token(results, ordered))
    }

    /// The mesh of a program for several devices, where the partitioner decides what each does.
    pub(super) fn automatic_mesh(&self) -> Option<&'static Mesh> {
        self.target.partitioning().filter(|_| !self.meshes.is_in_map).map(|all| all.mesh)
    }

    /// Makes a host call that has no results once, on the first device, with the whole operands.
    pub(super) fn call_from_first_device(
        &mut self,
        mesh: &'static Mesh,
        call: &HostCall,
        operands: &[Operand],
    ) -> Result<Operands> {
        let (outer, types) = (Builder::new(self.location), array_types(operands));
        let skip = outer.subgraph(&types, |_, _| Ok(Vec::new()))?;
        let run = outer
            .subgraph(&types, |b, x| Ok(b.emit_many(Op::HostCall(call.clone()), x).into_vec()))?;
        let body = outer.subgraph(&types, |b, x| {
            let position = b.collective(mesh, &mesh.all_axes(), Exchange::Index, &[]);
            let is_first = b.compare_with(CompareOp::Eq, position, 0.0);
            Ok(b.try_emit(Op::Cond(vec![skip, run]), &[&[is_first], x].concat())?.into_vec())
        })?;
        let inputs = types.iter().map(|ty| Layout::replicated(mesh, ty.ndim())).collect();
        self.shard_map(&ShardMap { mesh, body, inputs, outputs: Vec::new() }, operands, &[])
    }

    pub(super) fn collective(
        &mut self,
        op: &Collective,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        match op.exchange {
            _ if !self.meshes.is_in_map => {
                Err(error!(Trace, "{} is outside the map whose axes it names", op.exchange.name()))
            }
            Exchange::Vary => Ok(x.to_vec()),
            Exchange::Index => self.axis_index(op),
            Exchange::Permute(ref pairs) => self.permute(op, pairs, x),
            Exchange::Gather { axis } => {
                let attributes = format!("{}, all_gather_dim = {axis}", self.groups(op));
                Ok(self.emit("stablehlo.all_gather", x, &attributes, results))
            }
            Exchange::Scatter { axis } => {
                let attributes = format!("{}, scatter_dimension = {axis}", self.groups(op));
                self.combine(("stablehlo.reduce_scatter", &attributes), Reducer::Sum, x, results)
            }
            Exchange::Reduce(reducer) => self.all_reduce(op, reducer, &x[0]),
            Exchange::Total | Exchange::Part => {
                Err(error!(Compile, "{} reached a back end unlowered", op.exchange.name()))
            }
        }
    }

    fn groups(&mut self, op: &Collective) -> String {
        let (channel, lines) = (self.meshes.next_channel(), op.mesh.lines_along(&op.axes));
        format!("{channel}, replica_groups = {}, use_global_device_ids", table(&lines))
    }

    fn combine(
        &mut self,
        operation: (&str, &str),
        reducer: Reducer,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Result<Operands> {
        let parameters = [results[0].dtype; 2].map(ArrayType::scalar);
        self.emit_with_region(operation, x, results, &parameters, |b, pair| {
            vec![b.binary(reducer.binary(), pair[0], pair[1])]
        })
    }

    fn all_reduce(&mut self, op: &Collective, reducer: Reducer, x: &Operand) -> Result<Operands> {
        let (attributes, ty, x) = (self.groups(op), x.ty(), slice::from_ref(x));
        let operation = ("stablehlo.all_reduce", &*attributes);
        let total = self.combine(operation, reducer, x, slice::from_ref(ty))?;
        if reducer == Reducer::Sum || !ty.dtype.is_float() {
            return Ok(total);
        }
        // A library of collectives is free to drop NaN from an extremum.
        self.compose(&[x[0].clone(), total[0].clone()], |b, x| {
            let is_nan = b.compare(CompareOp::Ne, x[0], x[0]);
            let is_nan = b.convert(is_nan, DType::U8);
            let has_nan = op.emit(b, Exchange::Reduce(Reducer::Max), &[is_nan]);
            let (has_nan, nan) = (b.convert(has_nan, DType::Bool), b.full(ty, f64::NAN));
            vec![b.select(has_nan, nan, x[1])]
        })
    }

    fn permute(
        &mut self,
        op: &Collective,
        pairs: &[[usize; 2]],
        x: &[Operand],
    ) -> Result<Operands> {
        if pairs.is_empty() {
            return self.compose(x, |b, x| vec![b.full_like(x[0], 0.0)]);
        }
        let lines = op.mesh.lines_along(&op.axes);
        let on_lines = |&[from, to]: &[usize; 2]| lines.iter().map(move |l| vec![l[from], l[to]]);
        let pairs = table(&Vec::from_iter(pairs.iter().flat_map(on_lines)));
        let attributes = format!("{}, source_target_pairs = {pairs}", self.meshes.next_channel());
        Ok(self.emit("stablehlo.collective_permute", x, &attributes, &array_types(x)))
    }

    fn axis_index(&mut self, Collective { mesh, axes, .. }: &Collective) -> Result<Operands> {
        let position =
            self.emit("stablehlo.partition_id", &[], "", &[ArrayType::scalar(DType::U32)]);
        self.compose(&position, |b, position| {
            let position = b.convert(position[0], DType::I32);
            let mut index = b.full_like(position, 0.0);
            for &axis in axes {
                let size = mesh.sizes[axis] as f64;
                let steps = b.binary_with(BinaryOp::Div, position, mesh.stride(axis) as f64);
                let own = b.binary_with(BinaryOp::Rem, steps, size);
                let coarser = b.binary_with(BinaryOp::Mul, index, size);
                index = b.add(coarser, own);
            }
            vec![index]
        })
    }
}
