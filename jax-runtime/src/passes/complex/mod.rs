//! Rewrites complex arithmetic as real arithmetic, for a back end that has only that.
//!
//! Each complex value becomes two real ones, also in the bodies of control flow. Only the program's
//! inputs and outputs and those of host kernels keep the parts side by side, so their bytes are
//! unchanged. An operation whose kernel needs complex operands whole goes through `storage::call`.

mod functions;
mod products;
mod storage;

use std::sync::Arc;

use functions::Complex;

use super::{checked, remove_dead_code, simplify};
use crate::dtype::Scalar;
use crate::error::{Result, error};
use crate::ir::{
    BinaryOp, Builder, CompareOp, Constant, Equation, Graph, Op, Reducer, Scan, UnaryOp, Value,
    While,
};
use crate::{ArrayType, DType};

/// The real and the imaginary part.
type Parts = [Value; 2];

/// What stands for one value of the original graph.
#[derive(Clone, Copy)]
enum Expanded {
    Real(Value),
    Complex(Parts),
}

impl Expanded {
    fn values(&self) -> &[Value] {
        match self {
            Self::Real(value) => std::slice::from_ref(value),
            Self::Complex(parts) => parts,
        }
    }

    /// A real operand, such as an index or a predicate, serves for both parts.
    fn parts(self) -> Parts {
        match self {
            Self::Real(value) => [value; 2],
            Self::Complex(parts) => parts,
        }
    }

    fn ty(self, b: &Builder) -> ArrayType {
        match self {
            Self::Real(value) => b.ty(value).clone(),
            Self::Complex([re, _]) => b.ty(re).with_dtype(b.dtype(re).complex()),
        }
    }
}

/// A graph without complex values that computes the same bytes, unless `graph` is one already.
pub(crate) fn without_complex(graph: &Graph) -> Result<Option<Arc<Graph>>> {
    if !has_complex(graph) {
        return Ok(None);
    }
    let mut b = graph.builder();
    let mut inputs = Vec::new();
    for ty in graph.input_types() {
        let stored = b.input(storage::stored_type(&ty)?);
        inputs.push(storage::load(&mut b, stored, &ty));
    }
    let outputs = b.interpret(graph, &inputs, |b, equation, x| rule(b, graph, equation, x))?;
    let outputs = outputs.into_iter().map(|x| storage::store(&mut b, x)).collect::<Result<_>>()?;
    Ok(Some(checked(remove_dead_code(&simplify(&checked(b.finish(outputs)))))))
}

fn has_complex(graph: &Graph) -> bool {
    let any = |values: &[Value]| values.iter().any(|&x| graph.ty(x).dtype.is_complex());
    let in_equation = |equation: &Equation| {
        any(&equation.outputs) || equation.op.bodies().iter().any(|body| has_complex(body))
    };
    any(graph.inputs()) || graph.equations().iter().any(in_equation)
}

/// A body with two inputs or outputs in the place of each complex one.
fn expand_body(graph: &Arc<Graph>) -> Result<Arc<Graph>> {
    let mut b = graph.builder();
    let input = |ty: ArrayType| match ty.dtype.is_complex() {
        true => Expanded::Complex([(); 2].map(|()| b.input(ty.with_dtype(ty.dtype.real())))),
        false => Expanded::Real(b.input(ty)),
    };
    let inputs: Vec<_> = graph.input_types().into_iter().map(input).collect();
    let outputs = b.interpret(graph, &inputs, |b, equation, x| rule(b, graph, equation, x))?;
    Ok(b.finish(flattened(&outputs)))
}

fn flattened(operands: &[Expanded]) -> Vec<Value> {
    operands.iter().flat_map(Expanded::values).copied().collect()
}

fn rule(
    b: &mut Builder,
    graph: &Graph,
    equation: &Equation,
    operands: &[Expanded],
) -> Result<Vec<Expanded>> {
    let is_complex = |value: &Value| graph.ty(*value).dtype.is_complex();
    let is_real = !equation.inputs.iter().chain(&equation.outputs).any(is_complex);
    let count = |range: std::ops::Range<usize>| flattened(&operands[range]).len();
    // These operations take any number of operands, so they take the parts as they are.
    let op = match equation.op.map_bodies(expand_body)? {
        op if is_real => op,
        op @ (Op::Cond(_) | Op::Sort { .. } | Op::Barrier) => op,
        Op::While(params) => Op::While(While { constants: count(0..params.constants), ..params }),
        Op::Scan(scan) => Op::Scan(Scan {
            constants: count(0..scan.constants),
            carries: count(scan.constants..scan.constants + scan.carries),
            ..scan
        }),
        Op::HostCall(call) => return storage::call(b, &call, operands),
        op => return Ok(vec![single_result(b, &op, operands)?]),
    };
    let mut results = b.emit_many(op, &flattened(operands)).into_iter();
    let mut next = || results.next().expect("one result for each part");
    let regroup = |output| match is_complex(output) {
        true => Expanded::Complex([next(), next()]),
        false => Expanded::Real(next()),
    };
    Ok(equation.outputs.iter().map(regroup).collect())
}

fn single_result(b: &mut Builder, op: &Op, operands: &[Expanded]) -> Result<Expanded> {
    let z: Vec<Parts> = operands.iter().map(|x| x.parts()).collect();
    let on_each_part = |b: &mut Builder| {
        [0, 1].map(|part| b.emit(op.clone(), &Vec::from_iter(z.iter().map(|z| z[part]))))
    };
    Ok(Expanded::Complex(match op {
        Op::Scalar(scalar) => {
            let (number, dtype) = (scalar.number().parts(), scalar.dtype().real());
            [number.re, number.im].map(|x| b.emit(Op::Scalar(Scalar::from_f64(dtype, x)), &[]))
        }
        Op::Constant(constant) => {
            let (ty, bytes) = (storage::stored_type(&constant.ty)?, constant.bytes.clone());
            let stored = b.emit(Op::Constant(Arc::new(Constant { ty, bytes })), &[]);
            return Ok(storage::load(b, stored, &constant.ty));
        }
        Op::Convert(dtype) => return Ok(convert(b, operands[0], *dtype)),
        Op::Compare(comparison) => {
            let [re, im] = on_each_part(b);
            let all = if *comparison == CompareOp::Eq { b.and(re, im) } else { b.or(re, im) };
            return Ok(Expanded::Real(all));
        }
        Op::Unary(UnaryOp::Neg) | Op::Binary(BinaryOp::Add | BinaryOp::Sub) => on_each_part(b),
        Op::Unary(op) => return Ok(unary(b, *op, z[0])),
        Op::Binary(BinaryOp::Complex) => [z[0][0], z[1][0]],
        Op::Binary(op) => binary(b, *op, z[0], z[1]),

        Op::Reduce { reducer: Reducer::Product, axes } => products::reduce(b, z[0], axes),
        Op::Cumulative { reducer: Reducer::Product, axis, reverse } => {
            products::cumulative(b, z[0], *axis, *reverse)
        }
        Op::Scatter(scatter) if scatter.combiner == Some(Reducer::Product) => {
            products::scatter(b, &scatter.window, [z[0], z[1]], &flattened(&operands[2..]))?
        }
        Op::Dot(_) | Op::Convolution(_) => {
            let [rr, ii, ri, ir] = [(0, 0), (1, 1), (0, 1), (1, 0)]
                .map(|(left, right)| b.emit(op.clone(), &[z[0][left], z[1][right]]));
            [b.sub(rr, ii), b.add(ri, ir)]
        }
        Op::Select
        | Op::Broadcast { .. }
        | Op::Reshape(_)
        | Op::Transpose(_)
        | Op::Slice(_)
        | Op::Pad(_)
        | Op::Reverse(_)
        | Op::Concatenate { .. }
        | Op::Reduce { .. }
        | Op::Cumulative { .. }
        | Op::ReduceWindow { .. }
        | Op::Gather(_)
        | Op::Scatter(_) => on_each_part(b),

        Op::Iota { .. }
        | Op::Bitcast(_)
        | Op::Threefry
        | Op::ArgReduce { .. }
        | Op::ArgReduceWindow { .. }
        | Op::TopK { .. } => unreachable!("{} takes no complex operand", op.name()),
        Op::Sort { .. }
        | Op::Cond(_)
        | Op::Scan(_)
        | Op::While(_)
        | Op::Barrier
        | Op::HostCall(_) => {
            unreachable!("`rule` expands {}", op.name())
        }
        Op::Linalg(_)
        | Op::Fft(..)
        | Op::Constrain(_)
        | Op::ShardMap(_)
        | Op::Collective(_)
        | Op::StopGradient
        | Op::Checkpoint { .. }
        | Op::CustomJvp(_)
        | Op::CustomTranspose(_)
        | Op::Assert(_)
        | Op::Print(_) => {
            return Err(error!(Compile, "{} reached a back end unlowered", op.name()));
        }
    }))
}

fn convert(b: &mut Builder, x: Expanded, dtype: DType) -> Expanded {
    match x {
        Expanded::Real(value) => {
            let re = b.convert(value, dtype.real());
            Expanded::Complex([re, b.full_like(re, 0.0)])
        }
        Expanded::Complex(z) if dtype.is_complex() => {
            Expanded::Complex(z.map(|part| b.convert(part, dtype.real())))
        }
        Expanded::Complex(z) if dtype == DType::Bool => {
            let [re, im] = z.map(|part| b.convert(part, dtype));
            Expanded::Real(b.or(re, im))
        }
        Expanded::Complex([re, _]) => Expanded::Real(b.convert(re, dtype)),
    }
}

/// Computes a function of one complex value from its parts.
pub(crate) fn unary_by_parts(b: &mut Builder, op: UnaryOp, z: Value) -> Value {
    let parts = [UnaryOp::Real, UnaryOp::Imag].map(|part| b.unary(part, z));
    match unary(b, op, parts) {
        Expanded::Real(value) => value,
        Expanded::Complex([re, im]) => b.binary(BinaryOp::Complex, re, im),
    }
}

fn unary(b: &mut Builder, op: UnaryOp, [re, im]: Parts) -> Expanded {
    b.formula(|terms| {
        let z = Complex { re: terms.of(re), im: terms.of(im) };
        let result = match op {
            UnaryOp::Real => return Expanded::Real(re),
            UnaryOp::Imag => return Expanded::Real(im),
            UnaryOp::Abs => return Expanded::Real(z.abs().value),
            UnaryOp::Sign => z.sign(),
            UnaryOp::Sqrt => z.sqrt(),
            UnaryOp::Rsqrt => z.rsqrt(),
            UnaryOp::Exp => z.exp(),
            UnaryOp::Expm1 => z.expm1(),
            UnaryOp::Log => z.log(),
            UnaryOp::Log1p => z.log1p(),
            UnaryOp::Logistic => z.logistic(),
            UnaryOp::Sin => z.sin(),
            UnaryOp::Cos => z.cos(),
            UnaryOp::Tan => z.tan(),
            UnaryOp::Tanh => z.tanh(),
            _ => unreachable!("{} takes no complex operand", op.name()),
        };
        Expanded::Complex([result.re.value, result.im.value])
    })
}

fn binary(b: &mut Builder, op: BinaryOp, x: Parts, y: Parts) -> Parts {
    b.formula(|terms| {
        let [x, y] = [x, y].map(|[re, im]| Complex { re: terms.of(re), im: terms.of(im) });
        let result = match op {
            BinaryOp::Mul => x.mul(y),
            BinaryOp::Div => x.div(y),
            BinaryOp::Pow => x.pow(y),
            _ => unreachable!("{} takes no complex operands", op.name()),
        };
        [result.re.value, result.im.value]
    })
}

fn multiply(b: &mut Builder, x: Parts, y: Parts) -> Parts {
    binary(b, BinaryOp::Mul, x, y)
}
