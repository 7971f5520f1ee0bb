//! Scaled dot-product attention.

use super::softmax;
use crate::error::{error, raise, require};
use crate::jit::fused_list;
use crate::jnp::{self, inexact};
use crate::shape::broadcast_shapes;
use crate::{Array, DType, Operand, lax};

/// The logit of a hidden position. It is finite, so a query that sees nothing gives no NaN.
const HIDDEN: f32 = -0.7 * f32::MAX;

/// What [`dot_product_attention_with`] adds to plain attention.
#[derive(Clone, Debug, Default)]
pub struct AttentionOptions {
    /// Added to the logits. It broadcasts to `[batch, heads, queries, keys]`.
    pub bias: Option<Array>,
    /// True where a query may see a key. It broadcasts as `bias` does.
    pub mask: Option<Array>,
    /// Multiplies the logits. The default is `1 / sqrt(features)`.
    pub scale: Option<f64>,
    /// Whether query `i` sees only the keys up to `i`.
    pub is_causal: bool,
    /// How many keys before and after its own position a query sees.
    pub local_window_size: Option<(usize, usize)>,
}

/// `softmax(query key^T / sqrt(features)) value`, for each head.
///
/// The arrays are `[batch, positions, heads, features]`, or all lack the batch axis. If `key` and
/// `value` have fewer heads than `query`, each of theirs serves a group of consecutive query heads.
///
/// ```
/// use jax::prelude::*;
///
/// let (query, key) = (jnp::ones([1, 1, 4]), jnp::ones([2, 1, 4]));
/// let value = array![[[1.0]], [[3.0]]];
/// assert_eq!(nn::dot_product_attention(query, key, value).to_string(), "[[[2.]]]");
/// ```
#[track_caller]
pub fn dot_product_attention(query: impl Operand, key: impl Operand, value: impl Operand) -> Array {
    dot_product_attention_with(query, key, value, AttentionOptions::default())
}

/// [`dot_product_attention`] with a bias or masks.
///
/// ```
/// use jax::prelude::*;
///
/// let (x, value) = (jnp::ones([2, 1, 4]), array![[[1.0]], [[3.0]]]);
/// let causal = nn::AttentionOptions { is_causal: true, ..Default::default() };
/// assert_eq!(nn::dot_product_attention_with(&x, &x, value, causal).flatten().to_string(), "[1. 2.]");
/// ```
#[track_caller]
pub fn dot_product_attention_with(
    query: impl Operand,
    key: impl Operand,
    value: impl Operand,
    options: AttentionOptions,
) -> Array {
    let AttentionOptions { bias, mask, scale, is_causal, local_window_size } = options;
    let (before, after) = local_window_size.unwrap_or((usize::MAX, usize::MAX));
    let parameters = Parameters {
        has_bias: bias.is_some(),
        scale_bits: scale.map(f64::to_bits),
        before,
        after: if is_causal { 0 } else { after },
    };
    let required = [query.to_array(), key.to_array(), value.to_array()];
    let operands: Vec<_> = required.into_iter().chain(bias).chain(mask).collect();
    fused_list(parameters, &operands, |parameters, operands| attend(&parameters, operands))
}

#[derive(Hash)]
struct Parameters {
    has_bias: bool,
    scale_bits: Option<u64>,
    before: usize,
    after: usize,
}

/// The operands are the query, key and value, then the bias and the mask if there are any.
fn attend(parameters: &Parameters, operands: &[Array]) -> Array {
    let (inputs, extras) = operands.split_at(3);
    let (bias, mask) = extras.split_at(usize::from(parameters.has_bias));
    let [batch, queries, keys, heads, groups, features] = dimensions(inputs);
    let dtype = inexact(lax::promoted(inputs)).dtype;
    let [query, key, value] = [0, 1, 2].map(|i| {
        if inputs[i].ndim() == 3 { inputs[i].expand_dims(0) } else { inputs[i].clone() }
            .astype(dtype)
    });

    let group_size = heads / groups.max(1);
    let query = query.reshape([batch, queries, groups, group_size, features]);
    let wide = dtype.promote(DType::F32);
    let products = lax::dot_general_as(query, key, (&[4], &[3]), (&[0, 2], &[0, 2]), wide);
    let shape = [batch, heads, queries, keys];
    let scale =
        parameters.scale_bits.map_or((features.max(1) as f64).sqrt().recip(), f64::from_bits);
    let mut logits = jnp::swapaxes(products, 2, 3).reshape(shape) * scale;

    for extra in extras {
        require!(
            broadcast_shapes(extra.shape(), &shape).is_some_and(|common| common[..] == shape),
            "dot_product_attention: a bias or mask must broadcast to {shape:?}, got {}",
            extra.ty()
        );
    }
    if let [bias] = bias {
        logits += bias.astype(wide);
    }
    if let [mask] = mask {
        let is_boolean = mask.dtype() == DType::Bool;
        require!(is_boolean, "dot_product_attention: the mask must be boolean, got {}", mask.ty());
        logits = jnp::where_(mask, logits, HIDDEN);
    }
    let lead = || jnp::arange(keys) - jnp::arange(queries).expand_dims(1);
    if parameters.after < keys {
        logits = logits.unless(lead().gt(parameters.after), HIDDEN);
    }
    if parameters.before < queries {
        logits = logits.unless((-lead()).gt(parameters.before), HIDDEN);
    }

    let weights =
        softmax(logits, -1).astype(dtype).reshape([batch, groups, group_size, queries, keys]);
    let width = value.shape()[3];
    let mixed = lax::dot_general(weights, value, (&[4], &[1]), (&[0, 1], &[0, 2]));
    let mixed = jnp::swapaxes(mixed.reshape([batch, heads, queries, width]), 1, 2);
    if inputs[0].ndim() == 3 { jnp::squeeze(mixed, 0) } else { mixed }
}

/// The batch, the queries, the keys, the query heads, the key heads and the features.
fn dimensions(inputs: &[Array]) -> [usize; 6] {
    let padded = |x: &Array| match *x.shape() {
        [positions, heads, features] => Some([1, positions, heads, features]),
        ref shape => shape.try_into().ok(),
    };
    if let [Some(query), Some(key), Some(value)] = [0, 1, 2].map(|i| padded(&inputs[i]))
        && (query[0], query[3]) == (key[0], key[3])
        && key[..3] == value[..3]
        && query[2].is_multiple_of(key[2])
    {
        return [query[0], query[1], key[1], query[2], key[2], query[3]];
    }
    raise(error!(
        Type,
        "dot_product_attention: needs a query of [batch, queries, heads, features], and a key and \
         value of [batch, keys, a divisor of heads, features], got {}, {} and {}",
        inputs[0].ty(),
        inputs[1].ty(),
        inputs[2].ty()
    ))
}
