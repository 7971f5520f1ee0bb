//! Formulas over stacks of matrices, for the rules and expansions of linear algebra.
//!
//! All matrices of one formula have one rank: a vector is a row or a column, and a number is 1 by 1.
//! Elementwise operations stretch axes of length 1, and make a real operand complex if need be.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Range, Sub};

use super::formula::Term;
use super::{
    BinaryOp, Builder, CompareOp, Dot, Extremum, Linalg, Op, OutOfBounds, Reducer, Span, UnaryOp,
    Value, Window,
};
use crate::shape::{Dims, concatenated, moving_axis, replaced};
use crate::{ArrayType, DType};

#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a>(Term<'a>);

/// One of a matrix's two axes.
#[derive(Clone, Copy)]
pub(crate) enum Axis {
    /// The axis that the row index runs along.
    Rows,
    Columns,
}

impl Builder {
    /// Evaluates `formula` on `operands`.
    pub fn matrices(
        &mut self,
        operands: &[Value],
        formula: impl for<'a> FnOnce(&[Matrix<'a>]) -> Vec<Matrix<'a>>,
    ) -> Vec<Value> {
        self.formula(|terms| {
            let operands: Vec<_> = operands.iter().map(|&value| Matrix(terms.of(value))).collect();
            values(&formula(&operands))
        })
    }
}

fn values(matrices: &[Matrix]) -> Vec<Value> {
    matrices.iter().map(|matrix| matrix.0.value).collect()
}

/// A matrix, or a number that takes the dtype of the matrix that it meets.
pub(crate) trait IntoMatrix<'a> {
    fn like(self, other: Matrix<'a>) -> Matrix<'a>;
}

impl<'a> IntoMatrix<'a> for Matrix<'a> {
    fn like(self, _: Self) -> Self {
        self
    }
}

impl<'a> IntoMatrix<'a> for f64 {
    fn like(self, other: Matrix<'a>) -> Matrix<'a> {
        Matrix(other.0.constant(self))
    }
}

macro_rules! methods {
    ($($name:ident $op:ident),*) => {$(
        pub fn $name(self) -> Self {
            self.emit(|b, x| b.unary(UnaryOp::$op, x))
        }
    )*};
    (compare: $($name:ident $op:ident),*) => {$(
        pub fn $name(self, other: impl IntoMatrix<'a>) -> Self {
            self.elementwise(Op::Compare(CompareOp::$op), other.like(self))
        }
    )*};
}

/// Types and layout.
impl<'a> Matrix<'a> {
    fn emit(self, emit: impl FnOnce(&mut Builder, Value) -> Value) -> Self {
        Self(self.0.emit(|b| emit(b, self.0.value)))
    }

    fn emit_many(self, emit: impl FnOnce(&mut Builder) -> Vec<Value>) -> Vec<Self> {
        let results = emit(&mut self.0.builder.borrow_mut());
        results.into_iter().map(|result| self.emit(|_, _| result)).collect()
    }

    /// Applies a primitive to this matrix and the `others`.
    pub fn apply(self, op: Op, others: &[Self]) -> Vec<Self> {
        self.emit_many(|b| b.emit_many(op, &values(&[&[self], others].concat())).into_vec())
    }

    pub fn ty(self) -> ArrayType {
        self.0.builder.borrow().ty(self.0.value).clone()
    }

    pub fn dtype(self) -> DType {
        self.0.dtype()
    }

    fn position(self, axis: Axis) -> usize {
        self.ty().ndim() - 2 + axis as usize
    }

    /// The numbers of rows and columns.
    pub fn size(self) -> [usize; 2] {
        *self.ty().shape.last_chunk().expect("a matrix has two axes")
    }

    fn shape_with(self, size: [usize; 2]) -> Dims {
        concatenated(&[&self.ty().shape[..self.position(Axis::Rows)], &size])
    }

    fn stretched(self, shape: &[usize]) -> Self {
        self.emit(|b, x| b.broadcast(x, shape, &Dims::from_iter(0..shape.len())))
    }

    /// A stack like this one, of matrices that are filled with a number.
    pub fn filled(self, size: [usize; 2], number: f64) -> Self {
        let ty = self.ty().with_shape(&self.shape_with(size));
        self.emit(|b, _| b.full(&ty, number))
    }

    /// The index of each element along `axis`.
    pub fn index(self, axis: Axis) -> Self {
        let axis = self.position(axis);
        self.emit(|b, x| b.iota(DType::I32, &b.shape(x), axis))
    }

    pub fn identity(self, size: [usize; 2]) -> Self {
        self.filled(size, 0.0).on_diagonal().convert(self.dtype())
    }

    pub fn slice(self, axis: Axis, range: Range<usize>) -> Self {
        let axis = self.position(axis);
        self.emit(|b, x| b.slice_axis(x, axis, Span::contiguous(range.start, range.len())))
    }

    /// The parts before and from `index`.
    pub fn split(self, axis: Axis, index: usize) -> [Self; 2] {
        [0..index, index..self.size()[axis as usize]].map(|range| self.slice(axis, range))
    }

    pub fn join(axis: Axis, parts: &[Self]) -> Self {
        parts[0].apply(Op::Concatenate { axis: parts[0].position(axis) }, &parts[1..])[0]
    }

    /// This matrix in the top left corner of one of zeros.
    pub fn padded(self, size: [usize; 2]) -> Self {
        let [rows, columns] = self.size();
        let wide = Self::join(Axis::Columns, &[self, self.filled([rows, size[1] - columns], 0.0)]);
        Self::join(Axis::Rows, &[wide, self.filled([size[0] - rows, size[1]], 0.0)])
    }

    pub fn reshaped(self, size: [usize; 2]) -> Self {
        let shape = self.shape_with(size);
        self.emit(|b, x| b.reshape(x, &shape))
    }

    pub fn transposed(self) -> Self {
        let rank = self.ty().ndim();
        self.emit(|b, x| b.transpose(x, &moving_axis(rank, rank - 1, rank - 2)))
    }

    pub fn adjoint(self) -> Self {
        self.conj().transposed()
    }

    /// Row `i` of the result is row `order[i]` of this matrix.
    pub fn rows_from(self, order: Self) -> Self {
        let (window, indices) = self.row_windows(order);
        self.emit(|b, x| {
            let rows = b.gather(&window, x, &indices);
            b.reshape(rows, &b.shape(x))
        })
    }

    /// The inverse of [`Self::rows_from`].
    pub fn rows_to(self, order: Self) -> Self {
        let (window, indices) = self.row_windows(order);
        self.emit(|b, x| {
            let rows = b.reshape(x, &concatenated(&[&b.shape(indices[0]), &window.sizes]));
            let zeros = b.full_like(x, 0.0);
            b.scatter(&window, None, [zeros, rows], &indices)
        })
    }

    fn row_windows(self, order: Self) -> (Window, Vec<Value>) {
        let (shape, last) = (self.ty().shape, self.position(Axis::Columns));
        let sizes = replaced(&vec![1; last + 1], last, shape[last]);
        let indices = self.emit_many(|b| {
            let rows = b.reshape(order.0.value, &shape[..last]);
            (0..last - 1)
                .map(|axis| b.iota(DType::I32, &shape[..last], axis))
                .chain([rows])
                .collect()
        });
        let (axes, out_of_bounds) = ((0..last).collect(), OutOfBounds::Clamp);
        (Window { axes, sizes, out_of_bounds, unique: true }, values(&indices))
    }
}

/// Elementwise operations.
impl<'a> Matrix<'a> {
    methods!(abs Abs, sign Sign, sqrt Sqrt, exp Exp, log Log, imag Imag);
    methods!(compare: eq Eq, ne Ne, lt Lt, gt Gt, ge Ge);

    fn elementwise(self, op: Op, other: Self) -> Self {
        let [x, y] = self.aligned(other);
        x.apply(op, &[y])[0]
    }

    fn aligned(self, other: Self) -> [Self; 2] {
        let lengths = self.ty().shape.into_iter().zip(other.ty().shape);
        let shape: Dims = lengths.map(|(x, y)| if x == 1 { y } else { x }).collect();
        [self, other].map(|x| x.convert(self.dtype().promote(other.dtype())).stretched(&shape))
    }

    pub fn convert(self, dtype: DType) -> Self {
        Self(self.0.convert(dtype))
    }

    pub fn bitcast(self, dtype: DType) -> Self {
        Self(self.0.bitcast(dtype))
    }

    pub fn max(self, other: impl IntoMatrix<'a>) -> Self {
        self.elementwise(Op::Binary(BinaryOp::Max), other.like(self))
    }

    pub fn real(self) -> Self {
        if self.dtype().is_complex() { self.emit(|b, x| b.unary(UnaryOp::Real, x)) } else { self }
    }

    pub fn conj(self) -> Self {
        match self.dtype().is_complex() {
            true => self.real().elementwise(Op::Binary(BinaryOp::Complex), -self.imag()),
            false => self,
        }
    }

    /// This matrix, but `exception` where `condition` holds.
    pub fn unless(self, condition: Self, exception: impl IntoMatrix<'a>) -> Self {
        let [x, y] = self.aligned(exception.like(self));
        let [condition, _] = condition.aligned(x.ne(x));
        let [x, y] = [x, y].map(|x| x.stretched(&condition.ty().shape));
        Self(x.0.unless(condition.0, y.0))
    }

    /// This matrix where `condition` holds, and zero elsewhere.
    pub fn only(self, condition: Self) -> Self {
        0.0.like(self).unless(condition, self)
    }

    pub fn on_diagonal(self) -> Self {
        self.index(Axis::Rows).eq(self.index(Axis::Columns))
    }

    /// The lower or upper triangle, with the diagonal unless `strict`.
    pub fn triangle(self, lower: bool, strict: bool) -> Self {
        let (i, j) = (self.index(Axis::Rows), self.index(Axis::Columns));
        let (larger, smaller) = if lower { (i, j) } else { (j, i) };
        self.only(if strict { larger.gt(smaller) } else { larger.ge(smaller) })
    }
}

/// Reductions, products and loops.
impl<'a> Matrix<'a> {
    /// Reduces `axis` to length 1.
    pub fn reduce(self, reducer: Reducer, axis: Axis) -> Self {
        self.along(axis, |axis| Op::Reduce { reducer, axes: [axis][..].into() })
    }

    pub fn sum(self, axis: Axis) -> Self {
        self.reduce(Reducer::Sum, axis)
    }

    pub fn argmax(self, axis: Axis) -> Self {
        self.along(axis, |axis| Op::ArgReduce { extremum: Extremum::Max, axis, dtype: DType::I32 })
    }

    fn along(self, axis: Axis, op: impl FnOnce(usize) -> Op) -> Self {
        let axis = self.position(axis);
        self.emit(|b, x| {
            let reduced = b.emit(op(axis), &[x]);
            b.reshape(reduced, &replaced(&b.shape(x), axis, 1))
        })
    }

    /// The diagonal of a square matrix, as a row.
    pub fn diagonal(self) -> Self {
        self.only(self.on_diagonal()).sum(Axis::Rows)
    }

    /// A row in ascending order, and where each element came from.
    pub fn sorted(self) -> (Self, Self) {
        let sort = Op::Sort { axis: self.position(Axis::Columns), keys: 1 };
        let results = self.apply(sort, &[self.index(Axis::Columns)]);
        (results[0], results[1])
    }

    pub fn dot(self, other: Self) -> Self {
        let rows = self.position(Axis::Rows);
        let contracting = [rows + 1, rows].map(|axis| [axis][..].into());
        let dot = Dot { contracting, batch: [(); 2].map(|()| (0..rows).collect()) };
        self.apply(Op::Dot(Box::new(dot)), &[other])[0]
    }

    /// Solves with the lower or upper triangle of this matrix.
    pub fn solve(self, lower: bool, unit_diagonal: bool, b: Self) -> Self {
        self.apply(Op::Linalg(Linalg::TriangularSolve { lower, unit_diagonal }), &[b])[0]
    }

    /// This matrix times the inverse of the upper triangle of `u`.
    pub fn over_upper(self, u: Self) -> Self {
        u.transposed().solve(true, false, self.transposed()).transposed()
    }

    /// Applies `step` to its index and the `carry`, `limit` times. If the first of the carry is
    /// boolean, the loop ends as soon as all of that is false.
    pub fn iterate<const N: usize>(
        limit: usize,
        carry: [Self; N],
        step: impl for<'b> FnOnce(Matrix<'b>, [Matrix<'b>; N]) -> [Matrix<'b>; N],
    ) -> [Self; N] {
        let index_shape = vec![1; carry[0].ty().ndim()];
        let goes_on = |b: &mut Builder, _: &[Value], state: &[Value]| {
            let is_within = b.compare_with(CompareOp::Lt, state[N], limit as f64);
            let is_wanted = (b.dtype(state[0]) == DType::Bool).then(|| b.any(state[0]));
            is_wanted.map_or(is_within, |is_wanted| b.and(is_within, is_wanted))
        };
        let body = |b: &mut Builder, _: &[Value], state: &[Value]| {
            Ok(b.matrices(state, |state| {
                let index = state[N].emit(|b, index| b.broadcast(index, &index_shape, &[]));
                [&step(index, std::array::from_fn(|i| state[i]))[..], &[state[N] + 1.0]].concat()
            }))
        };
        let results = carry[0].emit_many(|b| {
            let state = [values(&carry), vec![b.zeros(&ArrayType::scalar(DType::I32))]].concat();
            b.while_loop(&[], &state, goes_on, body).expect("the body cannot fail")
        });
        std::array::from_fn(|i| results[i])
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: IntoMatrix<'a>> $trait<T> for Matrix<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.elementwise(Op::Binary(BinaryOp::$op), other.like(self))
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl Neg for Matrix<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl Not for Matrix<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
