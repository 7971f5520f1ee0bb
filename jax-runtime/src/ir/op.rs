//! The primitives. Each variant gives its operands in order, then its results.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    Assertion, BinaryOp, Collective, CompareOp, ConvolutionAxis, Fft, Graph, HostCall, Layout,
    Library, Linalg, Message, Reducer, ShardMap, Slide, UnaryOp,
};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::shape::{Dims, concatenated, other_axes, picked};
use crate::{ArrayType, DType};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A constant with no axes.
    Scalar(Scalar),
    Constant(Arc<Constant>),
    /// Each element's index along `axis`, in an integer or floating-point dtype.
    Iota {
        ty: ArrayType,
        axis: usize,
    },

    Unary(UnaryOp),
    Binary(BinaryOp),
    Compare(CompareOp),
    /// `predicate, on_true, on_false`, all of one shape.
    Select,
    /// Converts as `as` does: floats saturate, NaN becomes 0, integers wrap. To a boolean it is
    /// `x != 0`; from complex to real it drops the imaginary part.
    Convert(DType),
    /// Reinterprets an integer or a float as another of the same size.
    Bitcast(DType),
    /// `key0, key1, count0, count1 -> word0, word1`: Threefry-2x32-20, elementwise on `u32`.
    Threefry,

    /// Axis `i` of the operand becomes axis `axes[i]` of the result, stretched if its length is 1.
    /// `axes` increases.
    Broadcast {
        shape: Dims,
        axes: Dims,
    },
    Reshape(Dims),
    /// Axis `i` of the result is axis `permutation[i]` of the operand.
    Transpose(Dims),
    Slice(Box<[Span]>),
    /// `operand, scalar`.
    Pad(Box<[Padding]>),
    Reverse(Dims),
    Concatenate {
        axis: usize,
    },

    /// `axes` increases.
    Reduce {
        reducer: Reducer,
        axes: Dims,
    },
    /// The index of the first extreme element, where NaN is more extreme than any number.
    /// The axis is not empty, and `dtype` is an integer type.
    ArgReduce {
        extremum: Extremum,
        axis: usize,
        dtype: DType,
    },
    /// An inclusive running sum, product, maximum or minimum.
    Cumulative {
        reducer: Reducer,
        axis: usize,
        reverse: bool,
    },
    Dot(Box<Dot>),
    /// `[batch, spatial.., group, input], [spatial.., input, group, output]` give
    /// `[batch, spatial.., group, output]`. The kernel is not reversed.
    Convolution(Box<[ConvolutionAxis]>),
    /// The sum, maximum or minimum of each window that fits in the operand.
    ReduceWindow {
        reducer: Reducer,
        slides: Box<[Slide]>,
    },
    /// The row-major position in the operand of each window's first extreme element, as for
    /// [`Op::ArgReduce`]. It is an `i32` if that can count the operand's elements, or else an `i64`.
    ArgReduceWindow {
        extremum: Extremum,
        slides: Box<[Slide]>,
    },
    /// `operand, indices.. -> windows`. A window that is dropped reads as zeros.
    Gather(Box<Window>),
    /// `operand, updates, indices.. -> operand with the updates`.
    Scatter(Box<Scatter>),
    /// Stably sorts operands of one shape by the first `keys` of them, lexicographically.
    /// Every NaN is last, and `-0` equals `+0`.
    Sort {
        axis: usize,
        keys: usize,
    },
    /// The `i32` indices of the `k` largest elements along the last axis: the largest first, and
    /// equal ones in their order. Floats have IEEE's total order.
    TopK {
        k: usize,
    },
    Linalg(Linalg),
    Fft(Fft, Library),

    /// `index, arguments..`: runs one branch on the arguments. The scalar index is a boolean, with
    /// `false` for the first of two branches, or an `i32`, which is clamped.
    Cond(Vec<Arc<Graph>>),
    Scan(Scan),
    While(While),

    /// Returns its operands. No rewrite may merge work after it with work before it.
    Barrier,
    HostCall(HostCall),

    // On a mesh of one device `passes::lower` removes these.
    /// The identity, whose result is laid out in the given way.
    Constrain(Layout),
    ShardMap(Box<ShardMap>),
    Collective(Box<Collective>),

    // `passes::lower` removes the rest, so no back end sees them.
    /// The identity, with a zero derivative.
    StopGradient,
    /// Calls the graph. Reverse mode recomputes its intermediates instead of storing them.
    Checkpoint {
        body: Arc<Graph>,
        recomputing: bool,
    },
    CustomJvp(CustomJvp),
    CustomTranspose(CustomTranspose),
    /// `failed, arguments..`: ends the program with an error where `failed` is true.
    /// As for [`Op::Print`], the axes of `failed` are lanes.
    Assert(Arc<Assertion>),
    /// `enabled, arguments..`: prints where `enabled` is true. Its axes are the lanes of enclosing
    /// `vmap`s, and are the leading axes of each argument.
    Print(Arc<Message>),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Constant {
    pub ty: ArrayType,
    /// The elements in row-major order and native byte order.
    pub bytes: Vec<u8>,
}

impl Constant {
    /// Data of up to this many bytes is part of a graph. A larger array is passed to it.
    pub const EMBEDDED_BYTES: usize = 1024;
}

/// The indices `start`, `start + stride`, ... along one axis, `length` in all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub start: usize,
    pub length: usize,
    pub stride: usize,
}

impl Span {
    pub const fn contiguous(start: usize, length: usize) -> Self {
        Self { start, length, stride: 1 }
    }

    /// One past the last index.
    pub fn limit(self) -> usize {
        match self.length {
            0 => self.start,
            length => self.start + (length - 1) * self.stride + 1,
        }
    }
}

/// Elements to add before, after and between those of one axis. A negative count removes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Padding {
    pub low: isize,
    pub high: isize,
    pub interior: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Extremum {
    Max,
    Min,
}

/// The paired axes of a product of two operands of one dtype. The result has the batch axes, then
/// the free axes of the left operand, then those of the right.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Dot {
    pub contracting: [Dims; 2],
    pub batch: [Dims; 2],
}

impl Dot {
    /// The axes of operand `side` that are neither contracted nor batched.
    pub fn free_axes(&self, side: usize, rank: usize) -> Dims {
        other_axes(rank, &concatenated(&[&self.contracting[side], &self.batch[side]]))
    }

    /// The rows, the length of the sums and the columns of the product of operands with `shapes`.
    pub fn lengths(&self, shapes: [&[usize]; 2]) -> [usize; 3] {
        let [lhs, rhs] = [0, 1].map(|side| self.as_matrices(side, shapes[side]).1);
        let batch = self.batch[0].len();
        [lhs[batch], lhs[batch + 1], rhs[batch]]
    }

    /// The transposition and then the reshape that make operand `side` a batch of matrices whose
    /// rows are summed.
    pub fn as_matrices(&self, side: usize, shape: &[usize]) -> (Dims, Dims) {
        let (batch, summed) = (&self.batch[side], &self.contracting[side]);
        let free = self.free_axes(side, shape.len());
        let matrix = [&free, summed].map(|axes| picked(shape, axes).iter().product());
        (concatenated(&[batch, &free, summed]), concatenated(&[&picked(shape, batch), &matrix]))
    }
}

/// Where a gather reads or a scatter writes.
///
/// There is one index array for each of `axes`, and at least one. All have one integer dtype and
/// one shape `I`. Each position of `I` names a window, which starts at those indices and at 0 on
/// the other axes. The windows together have shape `I ++ sizes`. With scalar indices these
/// operations are a dynamic slice and a dynamic update.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Window {
    /// The operand's indexed axes, increasing.
    pub axes: Dims,
    /// The window's length on every axis of the operand; at most the operand's.
    pub sizes: Dims,
    pub out_of_bounds: OutOfBounds,
    /// A promise that no two windows overlap.
    pub unique: bool,
}

/// What happens to a window that does not fit. A negative index is out of bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OutOfBounds {
    /// It moves to the nearest place where it fits.
    Clamp,
    /// All of it is left out.
    Drop,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scatter {
    pub window: Window,
    /// A sum, product, maximum or minimum. `None` overwrites, and one of overlapping updates wins.
    pub combiner: Option<Reducer>,
}

/// `constants.., carry.., xs.. -> carry.., ys..`. The body has the same signature, with one slice
/// along the first axis of each `xs` and `ys`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scan {
    pub body: Arc<Graph>,
    pub constants: usize,
    pub carries: usize,
    pub length: usize,
    /// Visits the slices from last to first. `ys` stay beside their `xs`.
    pub reverse: bool,
}

impl Scan {
    /// Splits one item for each operand into those of the constants, the carry and the `xs`.
    pub fn split<'a, T>(&self, operands: &'a [T]) -> (&'a [T], &'a [T], &'a [T]) {
        let (constants, rest) = operands.split_at(self.constants);
        let (carry, xs) = rest.split_at(self.carries);
        (constants, carry, xs)
    }
}

/// `constants.., carry.. -> carry..`. The condition and the body both take all the operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct While {
    pub condition: Arc<Graph>,
    pub body: Arc<Graph>,
    pub constants: usize,
}

/// Rules are recorded with their function. One that calls that function again is followed this
/// deep, which allows derivatives of this order.
pub(crate) const MAX_SELF_CALLS: usize = 4;

/// `captures.., arguments..`: calls `primal`, whose derivative in the arguments is `rule`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CustomJvp {
    pub primal: Arc<Graph>,
    /// `captures.., arguments.., results.., argument tangents.. -> inexact results.., their
    /// tangents..`. Only inexact values have tangents, and the results given replace those taken.
    /// `None` where a rule that calls its own function was cut off, or one could not be stored.
    pub rule: Option<Arc<Graph>>,
    pub captures: usize,
}

/// `residuals.., tangents.. -> tangents..`: a linear function with a transpose of its own,
/// `backward`, which maps `residuals.., result cotangents..` to the operands' cotangents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CustomTranspose {
    /// The function itself. That of `custom_vjp` is not known.
    pub forward: Option<Arc<Graph>>,
    pub backward: Arc<Graph>,
    pub residuals: usize,
}

impl Op {
    /// The graphs that running the operation may run. Derivative rules are not among them.
    pub fn bodies(&self) -> SmallVec<[&Arc<Graph>; 2]> {
        match self {
            Self::Cond(branches) => branches.iter().collect(),
            Self::While(While { condition, body, .. }) => [condition, body].into(),
            Self::Scan(Scan { body, .. })
            | Self::Checkpoint { body, .. }
            | Self::CustomJvp(CustomJvp { primal: body, .. }) => smallvec::smallvec![body],
            Self::CustomTranspose(custom) => custom.forward.iter().collect(),
            Self::ShardMap(map) => smallvec::smallvec![&map.body],
            _ => SmallVec::new(),
        }
    }

    /// The graph that only a derivative of the operation runs.
    pub fn rule(&self) -> Option<&Arc<Graph>> {
        match self {
            Self::CustomJvp(custom) => custom.rule.as_ref(),
            Self::CustomTranspose(custom) => Some(&custom.backward),
            _ => None,
        }
    }

    pub fn bodies_and_rule(&self) -> impl Iterator<Item = &Arc<Graph>> {
        self.bodies().into_iter().chain(self.rule())
    }

    /// Whether `test` passes for the operation, or for one that it or a derivative of it may run.
    pub fn may_run(&self, test: &dyn Fn(&Op) -> bool) -> bool {
        test(self) || self.bodies_and_rule().any(|graph| graph.may_run(test))
    }

    /// The operation with each of its [bodies](Self::bodies) replaced by one of the same type.
    pub fn map_bodies(
        &self,
        mut replace: impl FnMut(&Arc<Graph>) -> Result<Arc<Graph>>,
    ) -> Result<Self> {
        Ok(match self {
            Self::Cond(branches) => {
                Self::Cond(branches.iter().map(replace).collect::<Result<_>>()?)
            }
            Self::While(params) => Self::While(While {
                condition: replace(&params.condition)?,
                body: replace(&params.body)?,
                ..*params
            }),
            Self::Scan(scan) => Self::Scan(Scan { body: replace(&scan.body)?, ..*scan }),
            Self::Checkpoint { body, recomputing } => {
                Self::Checkpoint { body: replace(body)?, recomputing: *recomputing }
            }
            Self::CustomJvp(custom) => {
                Self::CustomJvp(CustomJvp { primal: replace(&custom.primal)?, ..custom.clone() })
            }
            Self::CustomTranspose(custom) => {
                let forward = custom.forward.as_ref().map(replace).transpose()?;
                Self::CustomTranspose(CustomTranspose { forward, ..custom.clone() })
            }
            Self::ShardMap(map) => ShardMap { body: replace(&map.body)?, ..*map.clone() }.into(),
            other => other.clone(),
        })
    }

    /// Whether each element of the results depends only on the same element of each operand.
    pub fn is_elementwise(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Unary(_)
                | Binary(_)
                | Compare(_)
                | Select
                | Convert(_)
                | Bitcast(_)
                | Threefry
                | StopGradient
        )
    }

    /// Whether running the operation does more than compute results. Every pass keeps the order
    /// and number of such operations.
    pub fn has_effects(&self) -> bool {
        match self {
            Self::HostCall(call) => call.kernel.has_effects(),
            Self::Assert(_) | Self::Print(_) => true,
            _ => self.bodies().iter().any(|body| body.has_effects()),
        }
    }
}
