//! Derivatives of scatters and of sorting.

use super::{Dual, Duals, primals, sum};
use crate::DType;
use crate::error::{Result, error};
use crate::ir::{BinaryOp, Builder, CompareOp, Op, OutOfBounds, Reducer, Scatter, Value, Window};
use crate::shape::{Dims, other_axes};

const ADD: Option<Reducer> = Some(Reducer::Sum);

pub(super) fn scatter(
    b: &mut Builder,
    scatter: &Scatter,
    inputs: &[Dual],
    result: Value,
) -> Result<Option<Value>> {
    let (x, updates, indices, window) =
        (inputs[0], inputs[1], &primals(&inputs[2..]), &scatter.window);
    let [tx, tu] = [x, updates].map(|dual| dual.tangent_or_zeros(b));
    let tangent = match scatter.combiner {
        ADD if updates.tangent.is_none() => tx,
        ADD => b.scatter(window, ADD, [tx, tu], indices),
        None if window.unique || updates.tangent.is_none() => {
            b.scatter(window, None, [tx, tu], indices)
        }
        None => {
            let (is_untouched, survives) = survivors(b, window, x.primal, updates.primal, indices);
            let terms = [b.mask(is_untouched, tx), b.mask(survives, tu)];
            b.scatter(window, ADD, terms, indices)
        }
        Some(Reducer::Product) => {
            if updates.tangent.is_some() && !window.unique {
                return Err(error!(
                    Unsupported,
                    "`multiply` at indices that may repeat has no derivative in its values; if they \
                     do not repeat, say so with `unique_indices()`"
                ));
            }
            let from_x = x
                .tangent
                .map(|t| b.scatter(window, scatter.combiner, [t, updates.primal], indices));
            let from_updates = updates.tangent.map(|t| {
                let (old, zeros) = (b.gather(window, x.primal, indices), b.full_like(result, 0.0));
                let terms = b.mul(t, old);
                b.scatter(window, ADD, [zeros, terms], indices)
            });
            return Ok(sum(b, from_x, from_updates));
        }
        // A maximum or a minimum, whose tied candidates share the derivative equally.
        Some(_) => {
            let extrema = b.gather(window, result, indices);
            let wins = [
                b.compare(CompareOp::Eq, x.primal, result),
                b.compare(CompareOp::Eq, updates.primal, extrema),
            ];
            let (ones, terms) = (
                wins.map(|wins| b.convert(wins, b.dtype(result))),
                [b.mask(wins[0], tx), b.mask(wins[1], tu)],
            );
            let (count, total) =
                (b.scatter(window, ADD, ones, indices), b.scatter(window, ADD, terms, indices));
            b.div(total, count)
        }
    };
    Ok(Some(tangent))
}

/// Which elements of `x` no update overwrites, and which updates are the last to reach their place.
fn survivors(
    b: &mut Builder,
    window: &Window,
    x: Value,
    updates: Value,
    indices: &[Value],
) -> (Value, Value) {
    let index_shape = b.shape(indices[0]);
    let count: usize = index_shape.iter().product();
    let dtype = DType::counting_to(count);
    let from_zero = b.iota(dtype, &[count], 0);
    let from_one = b.binary_with(BinaryOp::Add, from_zero, 1.0);
    let numbers = b.reshape(from_one, &index_shape);
    let numbers = b.broadcast(numbers, &b.shape(updates), &other_axes(index_shape.len(), &[]));
    let nobody = b.zeros(&b.ty(x).with_dtype(dtype));
    let owners = b.scatter(window, Some(Reducer::Max), [nobody, numbers], indices);
    let winners = b.gather(window, owners, indices);
    (b.compare_with(CompareOp::Eq, owners, 0.0), b.compare(CompareOp::Eq, winners, numbers))
}

/// Sorts each element's position along with the operands, and moves the tangents the same way.
pub(super) fn sort(b: &mut Builder, axis: usize, keys: usize, inputs: &[Dual]) -> Duals {
    let shape = b.shape(inputs[0].primal);
    let dtype = DType::counting_to(shape.iter().copied().max().unwrap_or(0));
    let mut indices: Vec<_> = (0..shape.len()).map(|axis| b.iota(dtype, &shape, axis)).collect();
    let sorted =
        b.emit_many(Op::Sort { axis, keys }, &[&primals(inputs)[..], &[indices[axis]]].concat());
    indices[axis] = sorted[inputs.len()];

    let sizes: Dims = shape.iter().map(|&length| length.min(1)).collect();
    let window = Window {
        axes: other_axes(shape.len(), &[]),
        sizes,
        out_of_bounds: OutOfBounds::Clamp,
        unique: true,
    };
    let mut permute = |tangent| {
        let moved = b.gather(&window, tangent, &indices);
        b.reshape(moved, &shape)
    };
    inputs
        .iter()
        .zip(sorted)
        .map(|(input, primal)| Dual { primal, tangent: input.tangent.map(&mut permute) })
        .collect()
}
