//! How operands are brought to one dtype and shape.

use super::{Excess, adopt_numbers, broadcast_trailing, may_not_fit};
use crate::config::X64;
use crate::dtype::{Promotable, promote};
use crate::error::{OrRaise, Result, ensure, error};
use crate::ir::Op;
use crate::jit::bind;
use crate::shape::{Dims, broadcast_shapes, joined};
use crate::{Array, DType};

/// The dtype in which `operands` meet.
pub(crate) fn promoted(operands: &[Array]) -> Promotable {
    promote(operands.iter().map(|x| x.spec.promotable()), X64.get())
}

/// The shape to which `operands` broadcast.
pub(crate) fn common_shape(name: &str, operands: &[Array]) -> Result<Dims> {
    let shape =
        operands.iter().try_fold(Dims::new(), |shape, x| broadcast_shapes(&shape, x.shape()));
    shape.ok_or_else(|| {
        error!(Type, "{name}: the shapes must broadcast together, got {}", types(operands))
    })
}

fn types(operands: &[Array]) -> String {
    joined(operands.iter().map(Array::ty), " and ")
}

#[track_caller]
pub(crate) fn cast(x: &Array, dtype: DType, weak: bool) -> Array {
    if x.dtype() == dtype {
        return x.clone().with_weakness(weak);
    }
    match x.cast_on_host(dtype) {
        Some(number) => number.with_weakness(weak),
        None => bind(Op::Convert(dtype), &[x]).with_weakness(weak),
    }
}

/// Converts `operands` to one dtype and broadcasts them to one shape.
#[track_caller]
pub(crate) fn align<const N: usize>(
    name: &str,
    operands: [Array; N],
    to: Promotable,
) -> [Array; N] {
    let shape = common_shape(name, &operands).or_raise();
    operands.map(|x| broadcast_trailing(&cast(&x, to.dtype, to.is_weak()), &shape))
}

/// As [`align`] to their own common dtype, but for an integer that `excess` keeps.
#[track_caller]
pub(crate) fn align_or_keep<const N: usize>(
    name: &str,
    operands: [Array; N],
    excess: Excess,
) -> [Array; N] {
    let (shape, to) = (common_shape(name, &operands).or_raise(), promoted(&operands));
    operands.map(|x| match excess {
        Excess::Kept if may_not_fit(&x, to.dtype) => x,
        _ => broadcast_trailing(&cast(&x, to.dtype, to.is_weak()), &shape),
    })
}

/// Applies a primitive to operands that [`align_or_keep`] gave.
#[track_caller]
pub(crate) fn bind_aligned(op: Op, x: Array, y: Array) -> Array {
    if x.dtype() == y.dtype() { bind(op, &[&x, &y]) } else { super::across_dtypes(op, [x, y]) }
}

/// The one dtype of `operands`, under the rule of `lax`.
fn strict_dtype(name: &str, lenient_name: &str, operands: &[Array]) -> Result<Promotable> {
    let common = promoted(operands);
    if !operands.iter().all(|x| x.spec.promotable().passes_for(common.dtype)) {
        let types = types(&operands.iter().map(|x| x.clone().settled()).collect::<Vec<_>>());
        return Err(error!(
            Type,
            "lax::{name}: the operands must have one dtype, got {types}; `jnp::{lenient_name}` promotes them"
        ));
    }
    let rank = operands.iter().map(Array::ndim).max().unwrap_or(0);
    ensure!(
        operands.iter().all(|x| x.ndim() == 0 || x.ndim() == rank),
        "lax::{name}: the operands must have one rank, got {}; `jnp::{lenient_name}` broadcasts them",
        types(operands)
    );
    Ok(common)
}

/// Checks `operands` by the rule of `lax`, and gives Rust numbers among them their dtype.
#[track_caller]
pub(super) fn strict<T: AsMut<[Array]>>(
    name: &str,
    lenient_name: &str,
    mut operands: T,
    excess: Excess,
) -> T {
    strict_dtype(name, lenient_name, operands.as_mut()).or_raise();
    adopt_numbers(operands.as_mut(), excess);
    operands
}
