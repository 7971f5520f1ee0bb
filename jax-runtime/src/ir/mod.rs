//! The primitive graph: its operations, their type rules, a builder, a verifier and a printer.
//!
//! A graph is closed (it reads only its inputs), in single-assignment form and in topological
//! order. It has no implicit broadcasting or promotion, and knows devices only by their
//! positions in a mesh.

mod associative;
mod builder;
mod collective;
mod elementwise;
mod formula;
mod graph;
mod host_call;
mod infer;
mod linalg;
pub(crate) mod mask;
mod matrix;
mod mesh;
mod message;
mod names;
mod op;
mod print;
mod shorthand;
pub(crate) mod threefry;
mod verify;
mod windows;

pub(crate) use associative::Sequences;
pub(crate) use builder::{Builder, ValueMap};
pub(crate) use collective::{Collective, Exchange, ShardMap};
pub(crate) use elementwise::{BinaryOp, CompareOp, Reducer, UnaryOp};
pub(crate) use formula::Term;
pub(crate) use graph::{Equation, Graph, Value, Values};
pub(crate) use host_call::{HostCall, HostKernel, Rules};
pub(crate) use linalg::{Fft, Library, Linalg};
pub(crate) use matrix::{Axis, Matrix};
pub(crate) use mesh::{AxisSet, Layout, Mesh, axis_set};
pub(crate) use message::{Assertion, Format, Message, Piece};
pub(crate) use op::{
    Constant, CustomJvp, CustomTranspose, Dot, Extremum, MAX_SELF_CALLS, Op, OutOfBounds, Padding,
    Scan, Scatter, Span, While, Window,
};
pub(crate) use windows::{ConvolutionAxis, Slide, dilated, padded_length, position_dtype};
