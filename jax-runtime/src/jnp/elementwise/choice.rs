//! Choosing each element from several arrays.

use super::{maximum, minimum, truth};
use crate::error::{OrRaise, on_behalf_of_caller, require};
use crate::jit::{fused, fused_list};
use crate::jnp::{example, methods};
use crate::lax::assumed::check_assumed;
use crate::lax::{self, Excess, adopt_numbers, cast, promoted};
use crate::{Array, DType, Operand};

/// `x` where `condition` is nonzero, and `y` elsewhere.
///
/// Both are computed, so a NaN in the derivative of the one that is not chosen still reaches the
/// gradient. An `if` in a `#[jit]` body does not have that trap.
#[doc = example!(where_(array![false, true], array![1.0, 2.0], 0.0) => "[0. 2.]")]
#[track_caller]
pub fn where_(condition: impl Operand, x: impl Operand, y: impl Operand) -> Array {
    let mut operands = [condition.to_array(), x.unsettled(), y.unsettled()];
    adopt_numbers(&mut operands[1..], Excess::Refused);
    fused((), operands, |(), operands| {
        let (shape, common) =
            (lax::common_shape("where", &operands).or_raise(), promoted(&operands[1..]));
        let [condition, x, y] = operands;
        let [x, y] = [x, y]
            .map(|x| lax::broadcast_trailing(&cast(&x, common.dtype, common.is_weak()), &shape));
        lax::select(truth(condition), x, y)
    })
}

/// Each element of the first of `choices` whose condition is nonzero there, or else of `default`.
#[doc = example!(select([array![true, false, false], array![true, true, false]], [1, 2], 0) => "[1 2 0]")]
#[track_caller]
pub fn select(
    conditions: impl IntoIterator<Item: Operand>,
    choices: impl IntoIterator<Item: Operand>,
    default: impl Operand,
) -> Array {
    let conditions = conditions.into_iter().map(|condition| condition.to_array()).collect();
    let choices = choices.into_iter().map(|choice| choice.unsettled());
    select_first(conditions, choices.chain([default.unsettled()]).collect())
}

/// The last of `choices` is the default.
#[track_caller]
fn select_first(conditions: Vec<Array>, mut choices: Vec<Array>) -> Array {
    let count = conditions.len();
    require!(
        choices.len() == count + 1,
        "select: needs a choice for each of {count} conditions, got {}",
        choices.len() - 1
    );
    adopt_numbers(&mut choices, Excess::Refused);
    fused_list(count, &[conditions, choices].concat(), |count, operands| {
        let (conditions, choices) = operands.split_at(count);
        let common = promoted(choices);
        let default = cast(&choices[count], common.dtype, common.is_weak());
        let pairs = conditions.iter().zip(choices).rev();
        pairs.fold(default, |rest, (test, choice)| where_(test, choice, rest))
    })
}

/// Applies to each element of `x` the last of `functions` whose condition holds there. Where none
/// holds, the result is that of one more function if there is one, and otherwise zero.
///
/// Each function is elementwise. No derivative flows back from the elements that are not its own.
///
/// ```
/// use jax::prelude::*;
///
/// let x = array![-2.0, 9.0];
/// assert_eq!(jnp::piecewise(&x, [x.lt(0)], &[&|x| -x, &Array::sqrt]).to_string(), "[2. 3.]");
/// ```
#[track_caller]
pub fn piecewise(
    x: impl Operand,
    conditions: impl IntoIterator<Item: Operand>,
    functions: &[&dyn Fn(&Array) -> Array],
) -> Array {
    let conditions: Vec<_> = conditions.into_iter().map(|condition| condition.to_array()).collect();
    let (x, count) = (x.to_array(), conditions.len());
    require!(
        (count..=count + 1).contains(&functions.len()),
        "piecewise: needs a function for each of {count} conditions and at most one more, got {}",
        functions.len()
    );
    on_behalf_of_caller(|| {
        let (mut result, mut is_free) = (lax::full_like(&x, 0), Array::from(true));
        for index in (0..count).rev().chain(count..functions.len()) {
            let is_own = conditions.get(index).map_or(is_free.clone(), |c| truth(c) & &is_free);
            let piece = functions[index](&where_(&is_own, &x, lax::stop_gradient(&x)));
            result = where_(&is_own, lax::adopt(&piece, x.dtype().granted(), false), result);
            is_free &= !is_own;
        }
        result
    })
}

/// `x` limited to the range from `low` to `high`. For one limit, use [`maximum`] or [`minimum`].
#[doc = example!(clip(array![-3, 1, 7], 0, 5) => "[0 1 5]")]
#[track_caller]
pub fn clip(x: impl Operand, low: impl Operand, high: impl Operand) -> Array {
    let mut operands = [x.unsettled(), low.unsettled(), high.unsettled()];
    let typed_bound = if operands[1].dtype() == DType::I32 { 2 } else { 1 };
    check_assumed(&operands[0], &operands[typed_bound]);
    adopt_numbers(&mut operands, Excess::Kept);
    fused((), operands, |(), operands| {
        let [x, low, high] = lax::align_or_keep("clip", operands, Excess::Kept);
        minimum(maximum(x, low), high)
    })
}

methods! {
    clip(low: impl Operand, high: impl Operand) => clip;
    clamp(low: impl Operand, high: impl Operand) => clip;
}
