//! Translates products, convolutions and Fourier transforms.

use super::{Step, emit, zeros};
use crate::error::{Result, ensure, error};
use crate::ir::{Dot, Equation, Fft, Op};
use crate::lax::{self, Conv, cast};
use crate::module::syntax::{Attribute, Operation};
use crate::shape::{Dims, inverse, moving_axis};
use crate::{Array, trace};

/// Applies `product` in a dtype that holds the operands' and the result's.
fn widened(step: &Step, product: impl FnOnce(&Array, &Array) -> Result<Array>) -> Result<Array> {
    let ([x, y], dtype) = (step.operands()?, step.result()?.dtype);
    let wide = x.dtype().promote(y.dtype()).promote(dtype);
    Ok(cast(&product(&cast(x, wide, false), &cast(y, wide, false))?, dtype, false))
}

pub(super) fn dot(step: &Step) -> Result<Array> {
    widened(step, |x, y| {
        let fits = matches!((x.ndim(), y.ndim()), (1 | 2, 1 | 2));
        ensure!(fits, "the operands must be vectors or matrices");
        let contracting = [x.ndim() - 1, 0].map(|axis| Dims::from_elem(axis, 1));
        emit(Op::Dot(Box::new(Dot { contracting, batch: Default::default() })), &[x, y])
    })
}

pub(super) fn dot_general(step: &Step) -> Result<Array> {
    let dims = |name| step.op.dims(name);
    let dot = Dot {
        contracting: [dims("lhs_contracting_dimensions")?, dims("rhs_contracting_dimensions")?],
        batch: [dims("lhs_batching_dimensions")?, dims("rhs_batching_dimensions")?],
    };
    widened(step, |x, y| emit(Op::Dot(Box::new(dot)), &[x, y]))
}

/// Transposes a product by swapping its operands where that does, as JAX's gradients need.
pub(super) fn transpose(op: &Operation, product: &Array) -> Result<Vec<Array>> {
    let permutation = op.dims("permutation")?;
    let transpose = Op::Transpose(permutation.clone());
    transpose.infer(&[product.ty()])?;
    let results = trace::record([product], |b, x| match b.definition(x[0]).cloned() {
        Some(Equation { op: Op::Dot(dot), inputs, .. }) => {
            Ok(smallvec::smallvec![b.transposed_dot(*dot, [inputs[0], inputs[1]], &permutation)])
        }
        _ => b.try_emit(transpose, x),
    });
    Ok(results?.into_vec())
}

pub(super) fn convolution(step: &Step) -> Result<Array> {
    let op = step.op;
    let orders = op.find("dimension_numbers").and_then(|numbers| {
        let [x, kernel, result] = numbers.list()? else { return None };
        Some([order(x, ["b", "f"])?, order(kernel, ["o", "i"])?, order(result, ["b", "f"])?])
    });
    let [x_order, kernel_order, order] = orders
        .filter(|orders| orders.iter().all(|order| order.len() == orders[0].len()))
        .ok_or_else(|| error!(Type, "the dimension numbers must name each axis once"))?;
    let count = order.len() - 2;
    let options = Conv::new()
        .strides(op.steps("window_strides", count)?)
        .padding(op.padding(count)?)
        .lhs_dilation(op.steps("lhs_dilation", count)?)
        .rhs_dilation(op.steps("rhs_dilation", count)?)
        .feature_groups(op.natural_or("feature_group_count", 1)?)
        .batch_groups(op.natural_or("batch_group_count", 1)?);
    let flags = op.dims("window_reversal")?.into_iter().zip(2..);
    let reversed: Dims = flags.filter(|&(flag, _)| flag != 0).map(|(_, axis)| axis).collect();
    widened(step, |x, kernel| {
        let x = emit(Op::Transpose(x_order), &[x])?;
        let mut kernel = emit(Op::Transpose(kernel_order), &[kernel])?;
        if !reversed.is_empty() {
            kernel = emit(Op::Reverse(reversed), &[&kernel])?;
        }
        emit(Op::Transpose(inverse(&order)), &[&options.apply(&x, &kernel, false)?])
    })
}

/// Where a layout such as `[b, 0, 1, f]` has the two `leading` axes, then each spatial one.
fn order(layout: &Attribute, leading: [&str; 2]) -> Option<Dims> {
    let names = layout.list().filter(|names| names.len() <= crate::shape::MAX_RANK)?;
    let spatial = (0..names.len().checked_sub(2)?).map(|axis| axis.to_string());
    let wanted = leading.map(String::from).into_iter().chain(spatial);
    wanted.map(|wanted| names.iter().position(|name| name.word() == Some(&wanted))).collect()
}

pub(super) fn fft(step: &Step) -> Result<Array> {
    let ([x], lengths) = (step.operands()?, step.op.dims("fft_length")?);
    ensure!(
        (1..=x.ndim()).contains(&lengths.len()),
        "{} must have the axes of {lengths:?}",
        x.ty()
    );
    if x.size() == 0 {
        return Ok(zeros(step.result()?));
    }
    let (others, on_last) = match step.op.word("fft_type")? {
        "FFT" => (Fft::Forward, Fft::Forward),
        "IFFT" => (Fft::Inverse, Fft::Inverse),
        "RFFT" => (Fft::Forward, Fft::Real),
        "IRFFT" => (Fft::Inverse, Fft::InverseReal(lengths[lengths.len() - 1])),
        _ => return Err(error!(Type, "the kind of transform is not known")),
    };
    // A real signal is the input of the first step, or the output of the last.
    let (rank, last) = (x.ndim(), x.ndim() - 1);
    let mut steps: Vec<_> = (rank - lengths.len()..last).map(|axis| (axis, others)).collect();
    steps.insert(if on_last == Fft::Real { 0 } else { steps.len() }, (last, on_last));
    steps.into_iter().try_fold(x.clone(), |x, (axis, op)| {
        let rows = emit(op.op(), &[&lax::transpose(x, &moving_axis(rank, axis, last))])?;
        Ok(lax::transpose(rows, &moving_axis(rank, last, axis)))
    })
}
