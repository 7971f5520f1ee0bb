//! How operands are brought to one dtype and shape.

use super::broadcast_trailing;
use crate::array::Strength;
use crate::config::X64;
use crate::dtype::{Number, Promotable, promote};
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

/// Checks that an integer survives taking `dtype`.
pub(super) fn check_range(integer: i128, dtype: DType) -> Result<()> {
    ensure!(
        !dtype.is_integer() || dtype.integer_range().contains(&integer),
        "{integer} is out of range for {dtype}, the dtype of the array that it meets"
    );
    Ok(())
}

/// Converts Rust numbers to the dtype that they are about to take, while their values are in sight.
pub(crate) fn adopt_numbers(operands: &mut [Array]) -> Result<()> {
    if operands.iter().any(|x| x.is_weak() && x.known_number().is_some()) {
        let common = promoted(operands);
        for x in operands.iter_mut().filter(|x| x.is_weak()) {
            let is_host = x.spec.strength == Strength::Host;
            if let Some(Number::Integer(integer)) = x.known_number()
                && (is_host || !common.is_weak())
            {
                check_range(integer, common.dtype)?;
            }
            if is_host && let Some(adopted) = x.cast_on_host(common.dtype) {
                *x = adopted;
            }
        }
    }
    Ok(())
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
pub(super) fn strict<T: AsMut<[Array]>>(name: &str, lenient_name: &str, mut operands: T) -> T {
    strict_dtype(name, lenient_name, operands.as_mut()).or_raise();
    adopt_numbers(operands.as_mut()).or_raise();
    operands
}
