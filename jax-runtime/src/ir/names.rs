//! The name of each primitive, which is JAX's where JAX has it.

use super::Reducer::*;
use super::{BinaryOp, CompareOp, Extremum, Linalg, Op, UnaryOp};

macro_rules! names {
    ($($pattern:pat $(if $guard:expr)? => $name:literal,)*) => {
        impl Op {
            pub fn name(&self) -> &str {
                match self {
                    Op::Unary(op) => op.name(),
                    Op::Binary(op) => op.name(),
                    Op::Compare(op) => op.name(),
                    Op::HostCall(call) => call.kernel.name(),
                    Op::Collective(collective) => collective.exchange.name(),
                    $($pattern $(if $guard)? => $name,)*
                }
            }

            /// Every name but those of host kernels and collectives.
            pub fn names() -> impl Iterator<Item = &'static str> {
                [UnaryOp::NAMES, BinaryOp::NAMES, CompareOp::NAMES, &[$($name),*]].concat().into_iter()
            }
        }
    };
}

names! {
    Op::Scalar(_) | Op::Constant(_) => "constant",
    Op::Iota { .. } => "iota",
    Op::Select => "select",
    Op::Convert(_) => "convert_element_type",
    Op::Bitcast(_) => "bitcast_convert_type",
    Op::Threefry => "threefry2x32",
    Op::Broadcast { .. } => "broadcast_in_dim",
    Op::Reshape(_) => "reshape",
    Op::Transpose(_) => "transpose",
    Op::Slice(_) => "slice",
    Op::Pad(_) => "pad",
    Op::Reverse(_) => "rev",
    Op::Concatenate { .. } => "concatenate",
    Op::Reduce { reducer: Sum, .. } => "reduce_sum",
    Op::Reduce { reducer: Product, .. } => "reduce_prod",
    Op::Reduce { reducer: Max, .. } => "reduce_max",
    Op::Reduce { reducer: Min, .. } => "reduce_min",
    Op::Reduce { reducer: And, .. } => "reduce_and",
    Op::Reduce { reducer: Or, .. } => "reduce_or",
    Op::Reduce { reducer: Xor, .. } => "reduce_xor",
    Op::ArgReduce { extremum: Extremum::Max, .. } => "argmax",
    Op::ArgReduce { extremum: Extremum::Min, .. } => "argmin",
    Op::Cumulative { reducer: Product, .. } => "cumprod",
    Op::Cumulative { reducer: Max, .. } => "cummax",
    Op::Cumulative { reducer: Min, .. } => "cummin",
    Op::Cumulative { .. } => "cumsum",
    Op::Dot(_) => "dot_general",
    Op::Convolution(_) => "conv_general_dilated",
    Op::ReduceWindow { reducer: Max, .. } => "reduce_window_max",
    Op::ReduceWindow { reducer: Min, .. } => "reduce_window_min",
    Op::ReduceWindow { .. } => "reduce_window_sum",
    Op::ArgReduceWindow { extremum: Extremum::Max, .. } => "argmax_window",
    Op::ArgReduceWindow { extremum: Extremum::Min, .. } => "argmin_window",
    Op::Gather(_) => "gather",
    Op::Scatter(scatter) if scatter.combiner == Some(Sum) => "scatter_add",
    Op::Scatter(scatter) if scatter.combiner == Some(Product) => "scatter_mul",
    Op::Scatter(scatter) if scatter.combiner == Some(Max) => "scatter_max",
    Op::Scatter(scatter) if scatter.combiner == Some(Min) => "scatter_min",
    Op::Scatter(_) => "scatter",
    Op::Sort { .. } => "sort",
    Op::TopK { .. } => "top_k",
    Op::Linalg(Linalg::Cholesky) => "cholesky",
    Op::Linalg(Linalg::TriangularSolve { .. }) => "triangular_solve",
    Op::Linalg(Linalg::Lu) => "lu",
    Op::Linalg(Linalg::Solve { .. }) => "linear_solve",
    Op::Linalg(Linalg::Qr { .. }) => "qr",
    Op::Linalg(Linalg::Eigh { .. }) => "eigh",
    Op::Linalg(Linalg::Eig { .. }) => "eig",
    Op::Linalg(Linalg::Svd { .. }) => "svd",
    Op::Fft(..) => "fft",
    Op::Cond(_) => "cond",
    Op::Scan(_) => "scan",
    Op::While(_) => "while",
    Op::Barrier => "optimization_barrier",
    Op::Constrain(_) => "sharding_constraint",
    Op::ShardMap(_) => "shard_map",
    Op::StopGradient => "stop_gradient",
    Op::Checkpoint { .. } => "checkpoint",
    Op::CustomJvp(_) => "custom_jvp",
    Op::CustomTranspose(_) => "custom_vjp",
    Op::Assert(_) => "assert",
    Op::Print(_) => "print",
}
