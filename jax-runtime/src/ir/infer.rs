//! The type rule of every primitive.
//!
//! A rule states only its requirement. [`Op::infer`] adds the operation's name and the types that
//! it got, so every message has the same form.

use smallvec::{SmallVec, smallvec};

use super::elementwise::Domain;
use super::{
    BinaryOp, Dot, Graph, Message, Op, Padding, Reducer, Scan, Span, UnaryOp, While, Window,
};
use crate::error::{Result, ensure, error};
use crate::shape::{Dims, concatenated, joined, picked, replaced, without};
use crate::{ArrayType, DType, rules};

type Types = SmallVec<[ArrayType; 1]>;

impl Op {
    /// The types of the results for operands of these types.
    pub fn infer(&self, operands: &[&ArrayType]) -> Result<Types> {
        let results = rule(self, operands).map_err(|requirement| {
            let (name, requirement) = (self.name(), requirement.message());
            match operands.split_last() {
                None => error!(Type, "{name}: {requirement}"),
                Some((only, [])) => error!(Type, "{name}: {requirement}, got {only}"),
                Some((last, rest)) => {
                    error!(Type, "{name}: {requirement}, got {} and {last}", joined(rest, ", "))
                }
            }
        })?;
        for result in &results {
            result.check_limits().map_err(|error| error.context(self.name()))?;
        }
        Ok(results)
    }
}

fn rule(op: &Op, operands: &[&ArrayType]) -> Result<Types> {
    let result = match op {
        Op::Scalar(scalar) => ArrayType::scalar(scalar.dtype()),
        Op::Constant(constant) => constant.ty.clone(),
        Op::Iota { ty, axis } => {
            in_domain(ty, Domain::Real)?;
            distinct_axes(&[*axis], ty)?;
            ty.clone()
        }
        Op::Unary(op) => {
            let x = alike(operands, 1, op.domain())?;
            x.with_dtype(match op {
                UnaryOp::Abs | UnaryOp::Real | UnaryOp::Imag => x.dtype.real(),
                UnaryOp::IsFinite => DType::Bool,
                _ => x.dtype,
            })
        }
        Op::Binary(BinaryOp::Complex) => {
            let x = alike(operands, 2, Domain::Float)?;
            ensure!(x.dtype.size() >= 4, "the parts must be float32 or float64");
            x.with_dtype(x.dtype.complex())
        }
        Op::Binary(op) => alike(operands, 2, op.domain())?.clone(),
        Op::Compare(op) => alike(operands, 2, op.domain())?.with_dtype(DType::Bool),
        Op::Select => {
            let [predicate, ..] = exactly::<3>(operands)?;
            let x = alike(&operands[1..], 2, Domain::Any)?;
            ensure!(predicate.dtype == DType::Bool, "the predicate must be boolean");
            ensure!(predicate.shape == x.shape, "the operands must have one shape");
            x.clone()
        }
        Op::Convert(dtype) => alike(operands, 1, Domain::Any)?.with_dtype(*dtype),
        Op::Bitcast(dtype) => {
            let x = alike(operands, 1, Domain::Real)?;
            let fits = Domain::Real.contains(*dtype) && dtype.size() == x.dtype.size();
            ensure!(fits, "{dtype} must be an integer or float of the operand's width");
            x.with_dtype(*dtype)
        }
        Op::Threefry => {
            let x = alike(operands, 4, Domain::Integer)?;
            ensure!(x.dtype == DType::U32, "the operands must be uint32");
            return Ok(smallvec![x.clone(); 2]);
        }

        Op::Broadcast { shape, axes } => broadcast(alike(operands, 1, Domain::Any)?, shape, axes)?,
        Op::Reshape(shape) => {
            let x = alike(operands, 1, Domain::Any)?;
            let fits = rules::apply(shape.len(), |solver| solver.reshape(&x.shape, shape, None));
            ensure!(fits.is_ok(), "shape {shape:?} must keep the number of elements");
            x.with_shape(shape)
        }
        Op::Transpose(permutation) => {
            let x = alike(operands, 1, Domain::Any)?;
            distinct_axes(permutation, x)?;
            let shape = rules::apply(x.ndim(), |solver| solver.permute(&x.shape, permutation));
            x.with_shape(&shape.map_err(|_| error!(Type, "{permutation:?} must name every axis"))?)
        }
        Op::Slice(spans) => slice(alike(operands, 1, Domain::Any)?, spans)?,
        Op::Pad(padding) => pad(exactly(operands)?, padding)?,
        Op::Reverse(axes) => {
            let x = alike(operands, 1, Domain::Any)?;
            distinct_axes(axes, x)?;
            x.clone()
        }
        Op::Concatenate { axis } => concatenate(operands, *axis)?,

        Op::Reduce { reducer, axes } => {
            let x = alike(operands, 1, reducer.domain())?;
            increasing_axes(axes, x)?;
            x.with_shape(&without(&x.shape, axes))
        }
        Op::ArgReduce { axis, dtype, .. } => {
            let x = alike(operands, 1, Domain::Real)?;
            distinct_axes(&[*axis], x)?;
            let length = x.shape[*axis];
            ensure!(length > 0, "axis {axis} must not be empty");
            let fits = dtype.is_integer() && dtype.integer_range().contains(&(length as i128 - 1));
            ensure!(fits, "{dtype} must be an integer type that holds every index");
            ArrayType::new(*dtype, &without(&x.shape, &[*axis]))
        }
        Op::Cumulative { reducer, axis, .. } => {
            let x = alike(operands, 1, arithmetic(*reducer)?)?;
            distinct_axes(&[*axis], x)?;
            x.clone()
        }
        Op::Dot(dot) => product(exactly(operands)?, dot)?,
        Op::Linalg(op) => return op.infer(operands),
        Op::Fft(op, _) => op.infer(alike(operands, 1, Domain::Any)?)?,
        Op::Convolution(axes) => super::windows::convolution(exactly(operands)?, axes)?,
        Op::ReduceWindow { reducer, slides } => {
            let is_known = matches!(reducer, Reducer::Sum | Reducer::Max | Reducer::Min);
            ensure!(is_known, "must combine by sum, maximum or minimum");
            super::windows::reduced(alike(operands, 1, reducer.domain())?, slides)?
        }
        Op::ArgReduceWindow { slides, .. } => {
            let x = alike(operands, 1, Domain::Real)?;
            super::windows::reduced(x, slides)?.with_dtype(super::position_dtype(x))
        }
        Op::Gather(window) => {
            ensure!(!operands.is_empty(), "there must be an operand");
            windows(operands[0], &operands[1..], window)?
        }
        Op::Scatter(scatter) => {
            ensure!(operands.len() >= 2, "there must be an operand and updates");
            let expected = windows(operands[0], &operands[2..], &scatter.window)?;
            ensure!(*operands[1] == expected, "the updates must be {expected}");
            in_domain(&expected, scatter.combiner.map_or(Ok(Domain::Any), arithmetic)?)?;
            operands[0].clone()
        }
        Op::TopK { k } => {
            let x = alike(operands, 1, Domain::Real)?;
            let fits = x.shape.last().is_some_and(|length| (*k..1 << 31).contains(length));
            ensure!(fits, "the last axis must have at least {k} elements, and fewer than 2^31");
            ArrayType::new(DType::I32, &replaced(&x.shape, x.ndim() - 1, *k))
        }
        Op::Sort { axis, keys } => {
            ensure!((1..=operands.len()).contains(keys), "the {keys} keys must be operands");
            distinct_axes(&[*axis], operands[0])?;
            let one_shape = operands.iter().all(|x| x.shape == operands[0].shape);
            ensure!(one_shape, "the operands must have one shape");
            operands[..*keys].iter().try_for_each(|key| in_domain(key, Domain::NotComplex))?;
            return Ok(cloned(operands));
        }

        Op::Cond(branches) => return cond(operands, branches),
        Op::Scan(params) => return scan(operands, params),
        Op::While(params) => return while_loop(operands, params),
        Op::Barrier => return Ok(cloned(operands)),
        Op::HostCall(call) => return Ok(call.results.clone().into()),
        Op::Constrain(layout) => {
            let [x] = exactly(operands)?;
            layout.block_type(x)?;
            x.clone()
        }
        Op::ShardMap(map) => return Ok(map.infer(operands)?.into()),
        Op::Collective(collective) => collective.infer(operands)?,
        Op::StopGradient => alike(operands, 1, Domain::Any)?.clone(),
        Op::Checkpoint { body, .. } => return call(body, operands),
        Op::CustomJvp(custom) => return call(&custom.primal, operands),
        Op::CustomTranspose(custom) => {
            let inputs = custom.backward.input_types();
            let (residuals, results) = inputs.split_at(custom.residuals);
            let expected = [residuals, &custom.backward.output_types()].concat();
            ensure!(
                expected.iter().eq(operands.iter().copied()),
                "the operands must be {expected:?}"
            );
            if let Some(forward) = &custom.forward {
                ensure!(
                    call(forward, operands)?[..] == *results,
                    "the results must be {results:?}"
                );
            }
            return Ok(results.into());
        }
        Op::Assert(assertion) => return report(operands, &assertion.message),
        Op::Print(message) => return report(operands, message),
    };
    Ok(smallvec![result])
}

fn cloned(operands: &[&ArrayType]) -> Types {
    operands.iter().map(|&ty| ty.clone()).collect()
}

fn exactly<'a, const N: usize>(operands: &[&'a ArrayType]) -> Result<[&'a ArrayType; N]> {
    operands.try_into().map_err(|_| error!(Type, "there must be {N} operands"))
}

/// The one type of `count` operands.
fn alike<'a>(operands: &[&'a ArrayType], count: usize, domain: Domain) -> Result<&'a ArrayType> {
    ensure!(operands.len() == count, "there must be {count} operands");
    let first = operands[0];
    for other in &operands[1..] {
        ensure!(other.dtype == first.dtype, "the operands must have one dtype");
        ensure!(other.shape == first.shape, "the operands must have one shape");
    }
    in_domain(first, domain)?;
    Ok(first)
}

fn in_domain(x: &ArrayType, domain: Domain) -> Result<()> {
    ensure!(domain.contains(x.dtype), "needs {} dtype", domain.description());
    Ok(())
}

fn arithmetic(reducer: Reducer) -> Result<Domain> {
    let bitwise = matches!(reducer, Reducer::And | Reducer::Or | Reducer::Xor);
    ensure!(!bitwise, "must combine by sum, product, maximum or minimum");
    Ok(reducer.domain())
}

fn distinct_axes(axes: &[usize], x: &ArrayType) -> Result<()> {
    for (position, axis) in axes.iter().enumerate() {
        ensure!(*axis < x.ndim(), "axis {axis} must be below the rank, {}", x.ndim());
        ensure!(!axes[..position].contains(axis), "axis {axis} must be named only once");
    }
    Ok(())
}

fn increasing_axes(axes: &[usize], x: &ArrayType) -> Result<()> {
    ensure!(axes.is_sorted(), "axes {axes:?} must increase");
    distinct_axes(axes, x)
}

fn broadcast(x: &ArrayType, shape: &[usize], axes: &[usize]) -> Result<ArrayType> {
    let result = x.with_shape(shape);
    increasing_axes(axes, &result)?;
    let fits = axes.len() == x.ndim()
        && x.shape.iter().zip(axes).all(|(&length, &axis)| length == 1 || length == shape[axis]);
    ensure!(fits, "each length must be 1 or match axes {axes:?} of shape {shape:?}");
    Ok(result)
}

fn slice(x: &ArrayType, spans: &[Span]) -> Result<ArrayType> {
    ensure!(spans.len() == x.ndim(), "there must be one range for each axis");
    for (axis, (span, &length)) in spans.iter().zip(&x.shape).enumerate() {
        ensure!(span.stride > 0, "the stride on axis {axis} must be positive");
        let (start, limit) = (span.start, span.limit());
        ensure!(limit <= length, "the range {start}..{limit} must lie within axis {axis}");
    }
    Ok(x.with_shape(&spans.iter().map(|span| span.length).collect::<Dims>()))
}

fn pad([x, value]: [&ArrayType; 2], padding: &[Padding]) -> Result<ArrayType> {
    ensure!(*value == ArrayType::scalar(x.dtype), "the padding must be a scalar of the same dtype");
    ensure!(padding.len() == x.ndim(), "there must be one padding for each axis");
    let lengths = padding.iter().zip(&x.shape).map(|(padding, &length)| {
        let gaps = length.saturating_sub(1) as i128 * padding.interior as i128;
        let padded = length as i128 + gaps + padding.low as i128 + padding.high as i128;
        usize::try_from(padded)
            .map_err(|_| error!(Type, "padding cannot give a length of {padded}"))
    });
    Ok(x.with_shape(&lengths.collect::<Result<Dims>>()?))
}

fn concatenate(operands: &[&ArrayType], axis: usize) -> Result<ArrayType> {
    ensure!(!operands.is_empty(), "there must be an operand");
    let mut result = operands[0].clone();
    distinct_axes(&[axis], &result)?;
    for x in &operands[1..] {
        ensure!(x.dtype == result.dtype, "the operands must have one dtype");
        let shape =
            rules::apply(x.ndim(), |solver| solver.join(&result.shape, &x.shape, Some(axis)));
        result.shape =
            shape.map_err(|_| error!(Type, "the shapes may differ only on axis {axis}"))?;
    }
    Ok(result)
}

fn product(operands: [&ArrayType; 2], dot: &Dot) -> Result<ArrayType> {
    let [left, right] = operands;
    ensure!(left.dtype == right.dtype, "the operands must have one dtype");
    for (side, x) in operands.iter().enumerate() {
        distinct_axes(&concatenated(&[&dot.contracting[side], &dot.batch[side]]), x)?;
    }
    for (role, [a, b]) in [("contracting", &dot.contracting), ("batch", &dot.batch)] {
        let fits = picked(&left.shape, a) == picked(&right.shape, b);
        ensure!(fits, "{role} axes {a:?} and {b:?} must have equal lengths");
    }
    let free =
        |side: usize| picked(&operands[side].shape, &dot.free_axes(side, operands[side].ndim()));
    Ok(left.with_shape(&concatenated(&[&picked(&left.shape, &dot.batch[0]), &free(0), &free(1)])))
}

fn windows(x: &ArrayType, indices: &[&ArrayType], window: &Window) -> Result<ArrayType> {
    ensure!(!window.axes.is_empty(), "an axis must be indexed");
    increasing_axes(&window.axes, x)?;
    let index =
        alike(indices, window.axes.len(), Domain::Integer).map_err(|e| e.context("indices"))?;
    let sizes = &window.sizes;
    let fits = sizes.len() == x.ndim() && sizes.iter().zip(&x.shape).all(|(size, n)| size <= n);
    ensure!(fits, "a window of shape {sizes:?} must fit in the operand");
    Ok(x.with_shape(&concatenated(&[&index.shape, sizes])))
}

fn call(graph: &Graph, arguments: &[&ArrayType]) -> Result<Types> {
    let expected = || graph.inputs().iter().map(|&input| graph.ty(input));
    ensure!(
        expected().eq(arguments.iter().copied()),
        "the body takes {}",
        joined(expected(), ", ")
    );
    Ok(graph.output_types().into())
}

fn cond(operands: &[&ArrayType], branches: &[std::sync::Arc<Graph>]) -> Result<Types> {
    ensure!(!operands.is_empty() && !branches.is_empty(), "there must be an index and a branch");
    let index = operands[0];
    let selects = index.dtype == DType::I32 || (index.dtype == DType::Bool && branches.len() == 2);
    ensure!(selects && index.ndim() == 0, "the index must be a boolean or int32 scalar");
    let results = call(&branches[0], &operands[1..])?;
    for branch in &branches[1..] {
        let other = call(branch, &operands[1..])?;
        ensure!(other == results, "the branches must agree, not give {results:?} and {other:?}");
    }
    Ok(results)
}

fn scan(operands: &[&ArrayType], scan: &Scan) -> Result<Types> {
    ensure!(operands.len() >= scan.constants + scan.carries, "there are too few operands");
    let (constants, carry, xs) = scan.split(operands);
    let aligned = xs.iter().all(|x| x.shape.first() == Some(&scan.length));
    ensure!(aligned, "each scanned array must have {} rows", scan.length);
    let rows: Vec<_> = xs.iter().map(|x| x.unstacked()).collect();
    let arguments: Vec<_> = constants.iter().chain(carry).copied().chain(&rows).collect();
    let mut results = call(&scan.body, &arguments)?;
    ensure!(results.starts_with(&cloned(carry)), "the body must keep the types of the carry");
    results[scan.carries..].iter_mut().for_each(|y| *y = y.stacked(scan.length));
    Ok(results)
}

fn while_loop(operands: &[&ArrayType], params: &While) -> Result<Types> {
    ensure!(operands.len() >= params.constants, "there are too few operands");
    let test = call(&params.condition, operands)?;
    ensure!(test[..] == [ArrayType::scalar(DType::Bool)], "the condition must be a boolean scalar");
    let results = call(&params.body, operands)?;
    ensure!(
        results == cloned(&operands[params.constants..]),
        "the body must keep the types of the carry"
    );
    Ok(results)
}

fn report(operands: &[&ArrayType], message: &Message) -> Result<Types> {
    ensure!(operands.len() == 1 + message.argument_count(), "each hole must have an argument");
    let lanes = operands[0];
    ensure!(lanes.dtype == DType::Bool, "the predicate must be boolean");
    let aligned = operands[1..].iter().all(|x| x.shape.starts_with(&lanes.shape));
    ensure!(aligned, "each argument must begin with the predicate's axes");
    Ok(Types::new())
}
