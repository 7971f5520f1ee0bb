//! Writes a graph as StableHLO text, in MLIR's generic syntax.
//!
//! The text means what the graph means on any consumer that follows the StableHLO specification,
//! with XLA's values where that leaves integer division and conversion open. [`Writer::equation`]
//! is the table of lowerings. Where StableHLO has no such primitive, or differs in a corner, the
//! lowering is a small graph of simpler primitives, written in place.

mod accuracy;
mod bits;
mod composite;
mod control;
mod elementwise;
mod indexing;
mod linalg;
mod products;
mod reduction;
mod sharding;
mod sort;
mod syntax;
mod windows;
mod writer;

pub(crate) use self::composite::{
    CUSTOM_JVP, CUSTOM_TRANSPOSE, PREFIX, RULE_ATTRIBUTE, named_primitive,
};
pub(crate) use self::elementwise::{binary_name, unary_name};
pub(crate) use self::sharding::Partitioning;
use self::syntax::array;
pub(crate) use self::syntax::element_type;
use self::writer::{Operand, Operands, Writer};
use crate::error::{Result, catch, error};
use crate::ir::{CompareOp, Constant, Graph, HostCall, Op, Padding, Span, threefry};
use crate::{ArrayType, DType};

/// The name of the custom call that stands for an [`Op::HostCall`].
pub(crate) const HOST_CALL_TARGET: &str = "jax_rust_host_call";

/// What the text depends on in its consumer.
pub(crate) trait Target {
    /// The number by which the running program will ask for `call` on operands of these types.
    fn host_call(&mut self, call: &HostCall, operands: Vec<ArrayType>) -> Result<u64>;

    fn hardware(&self) -> Hardware {
        Hardware::Any
    }

    /// `None` for a program that runs on one device.
    fn partitioning(&self) -> Option<&Partitioning> {
        None
    }

    /// Whether the text is kept to be read again. It then names its composites, and no source file.
    fn is_stored(&self) -> bool {
        false
    }
}

/// What the text is tuned for. Each of XLA's compilers has its own gaps and slow paths.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hardware {
    Any,
    Cpu,
    /// A GPU or TPU. It rounds the operands of a `float32` product unless it is told not to.
    Accelerator {
        full_precision: bool,
    },
}

/// A module whose `main` is `graph`. Input `i` is offered for reuse if `donatable[i]`.
pub(crate) fn write(graph: &Graph, donatable: &[bool], target: &mut dyn Target) -> Result<String> {
    // A lowering that widens an array can take it past the size limit, which raises.
    catch(|| Writer::module(graph, donatable, target))?
}

impl Writer<'_> {
    /// Writes one primitive, whose results have the given types.
    fn equation(&mut self, op: &Op, x: &[Operand], results: &[ArrayType]) -> Result<Operands> {
        // Settling empty results here spares every lowering that case.
        if results.iter().all(|ty| ty.size() == 0) && !op.has_effects() {
            return Ok(results.iter().map(|ty| self.constant("", ty)).collect());
        }
        if let Some(results) = self.composite(op, x, results) {
            return Ok(results);
        }
        let mut plain = |name, attributes: String| Ok(self.emit(name, x, &attributes, results));
        match op {
            Op::Scalar(scalar) => Ok(vec![self.scalar(*scalar)]),
            Op::Constant(constant) => self.dense(constant),
            Op::Iota { axis, .. } => plain("stablehlo.iota", format!("iota_dimension = {axis}")),

            Op::Unary(op) => self.unary(*op, x, results),
            Op::Binary(op) => self.binary(*op, x, results),
            Op::Compare(op) => {
                plain("stablehlo.compare", elementwise::comparison(*op, x[0].ty().dtype))
            }
            Op::Select => plain("stablehlo.select", String::new()),
            Op::Convert(_) => self.convert(x, results),
            Op::Bitcast(_) => plain("stablehlo.bitcast_convert", String::new()),
            Op::Threefry => self.compose(x, threefry::rounds),

            Op::Broadcast { axes, .. } => {
                let attributes = format!("broadcast_dimensions = {}", array(axes));
                plain("stablehlo.broadcast_in_dim", attributes)
            }
            Op::Reshape(_) => plain("stablehlo.reshape", String::new()),
            Op::Transpose(axes) => {
                plain("stablehlo.transpose", format!("permutation = {}", array(axes)))
            }
            Op::Slice(spans) => plain("stablehlo.slice", slice_attributes(spans)),
            Op::Pad(padding) => plain("stablehlo.pad", pad_attributes(padding)),
            Op::Reverse(axes) => {
                plain("stablehlo.reverse", format!("dimensions = {}", array(axes)))
            }
            Op::Concatenate { axis } => Ok(self.concatenate(*axis, x, results)),

            Op::Reduce { reducer, .. }
            | Op::Cumulative { reducer, .. }
            | Op::ReduceWindow { reducer, .. }
                if reduction::needs_wider_total(*reducer, results[0].dtype) =>
            {
                self.compose(x, |b, x| reduction::in_f32(b, op, x[0]))
            }
            Op::Reduce { reducer, axes } => self.reduce(*reducer, axes, &x[0], results),
            Op::ArgReduce { extremum, axis, .. } => {
                self.arg_reduce(*extremum, *axis, &x[0], &results[0])
            }
            Op::Cumulative { reducer, axis, reverse } => {
                self.cumulative(*reducer, *axis, *reverse, &x[0])
            }
            Op::Dot(dot) => self.dot(dot, x, results),
            Op::Convolution(axes) => self.convolution(axes, x, &results[0]),
            Op::ReduceWindow { reducer, slides } => {
                self.reduce_window(*reducer, slides, &x[0], results)
            }
            Op::ArgReduceWindow { extremum, slides } => {
                self.arg_reduce_window(*extremum, slides, &x[0], &results[0])
            }
            Op::Gather(window) => self.gather(window, x, &results[0]),
            Op::Scatter(scatter) => self.scatter(scatter, x),
            Op::TopK { k } => self.top_k(*k, x, &results[0]),
            Op::Linalg(op) => self.linalg(*op, x, results),
            Op::Fft(op, _) => Ok(self.fft(*op, x, results)),
            Op::Sort { axis, keys } => self.sort(*axis, *keys, x, results),

            Op::Cond(branches) => self.cond(branches, x, results),
            Op::Scan(scan) => self.compose(x, |b, x| control::scan_as_while(b, scan, x)),
            Op::While(params) => self.while_loop(params, x),
            Op::Barrier => plain("stablehlo.optimization_barrier", String::new()),
            Op::HostCall(call) => self.host_call(call, x),

            Op::Constrain(layout) => Ok(self.constrain(layout, x)),
            Op::ShardMap(map) => self.shard_map(map, x, results),
            Op::Collective(op) => self.collective(op, x, results),

            Op::StopGradient
            | Op::Checkpoint { .. }
            | Op::CustomJvp(_)
            | Op::CustomTranspose(_)
            | Op::Assert(_)
            | Op::Print(_) => Err(error!(Compile, "{} reached a back end unlowered", op.name())),
        }
    }

    fn dense(&mut self, Constant { ty, bytes }: &Constant) -> Result<Operands> {
        let literal = syntax::hexadecimal(bytes);
        if ty.dtype != DType::Bool {
            return Ok(vec![self.constant(&literal, ty)]);
        }
        // Versions of MLIR disagree on how booleans are packed into bytes.
        let bytes = self.constant(&literal, &ty.with_dtype(DType::U8));
        self.compose(&[bytes], |b, x| vec![b.compare_with(CompareOp::Ne, x[0], 0.0)])
    }
}

fn slice_attributes(spans: &[Span]) -> String {
    format!(
        "start_indices = {}, limit_indices = {}, strides = {}",
        array(spans.iter().map(|span| span.start)),
        array(spans.iter().map(|span| span.limit())),
        // A stride that is never taken may be too large for XLA's arithmetic.
        array(spans.iter().map(|span| if span.length > 1 { span.stride } else { 1 })),
    )
}

fn pad_attributes(padding: &[Padding]) -> String {
    format!(
        "edge_padding_low = {}, edge_padding_high = {}, interior_padding = {}",
        array(padding.iter().map(|padding| padding.low)),
        array(padding.iter().map(|padding| padding.high)),
        array(padding.iter().map(|padding| padding.interior)),
    )
}
