//! Coins, categories, and choices among the rows of an array.

use super::samples::sample;
use super::{Key, Samples, bits, gumbel, randint, split, uniform};
use crate::error::{OrRaise, require};
use crate::jnp::{self, default_integer, to_inexact};
use crate::{Array, DType, Operand, Shape, lax};

/// Booleans that are true with probability `p`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::bernoulli(random::key(0), 0.5, [3]).to_string(), "[False False  True]");
/// ```
#[track_caller]
pub fn bernoulli(key: Key, p: impl Operand, shape: impl Shape) -> Array {
    sample(key, shape.request(), [p.to_array()], |key, request, [p]| {
        require!(p.dtype().is_float(), "bernoulli: `p` must be floating-point, got {}", p.ty());
        uniform(key, &p.ty().with_shape(&request.shape_for("bernoulli", p.shape()))).lt(p)
    })
}

/// Either -1 or 1, in a signed dtype.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::rademacher(random::key(0), [3]).to_string(), "[-1 -1  1]");
/// ```
#[track_caller]
pub fn rademacher(key: Key, shape: impl Samples) -> Array {
    sample(key, shape.request(), [], |key, request, []| {
        let dtype = request.dtype.unwrap_or_else(default_integer);
        let is_signed = !dtype.is_unsigned() && dtype != DType::Bool;
        require!(is_signed, "rademacher: needs a signed dtype, got {dtype}");
        bernoulli(key, 0.5, &request.shape[..]).astype(dtype) * 2 - 1
    })
}

/// Indices into the last axis of `logits`, with the probabilities of its softmax. The other axes
/// broadcast to `shape`.
///
/// ```
/// use jax::prelude::*;
///
/// let logits = array![[0.0, 50.0, 0.0], [50.0, 0.0, 0.0]];
/// assert_eq!(random::categorical(random::key(0), logits, ()).to_string(), "[1 0]");
/// ```
#[track_caller]
pub fn categorical(key: Key, logits: impl Operand, shape: impl Samples) -> Array {
    sample(key, shape.request(), [logits.to_array()], |key, request, [logits]| {
        let has_classes = logits.shape().last().is_some_and(|&classes| classes > 0);
        require!(has_classes, "categorical: needs a last axis of classes, got {}", logits.ty());
        let logits = to_inexact(&logits);
        let noise = gumbel(key, &logits.ty().with_shape(&request.vectors("categorical", &logits)));
        (noise + logits).argmax(-1).astype(request.integer("categorical"))
    })
}

/// `x`, or `0..x` if it is an integer scalar.
#[track_caller]
fn population(name: &str, x: Array) -> Array {
    let fits = x.ndim() > 0 || x.dtype().is_integer();
    require!(fits, "{name}: needs a count or an array with an axis, got {}", x.ty());
    if x.ndim() == 0 { jnp::arange(x) } else { x }
}

/// The rows of `x` in a random order, or for an integer `n` a random order of `0..n`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::permutation(random::key(0), 5).to_string(), "[0 1 4 3 2]");
/// ```
#[track_caller]
pub fn permutation(key: Key, x: impl Operand) -> Array {
    sample(key, (), [population("permutation", x.to_array())], |mut key, (), [x]| {
        // Sorting by 32 random bits leaves ties, so it is repeated until they are unlikely to last.
        let length = x.shape()[0];
        let rounds = (3.0 * (length.max(1) as f64).ln() / f64::from(u32::MAX).ln()).ceil() as usize;
        let mut order = if x.ndim() == 1 { x.clone() } else { jnp::arange(length) };
        for _ in 0..rounds {
            let round;
            (key, round) = split(key);
            order = lax::sort(&[bits(round, (length, DType::U32)), order], 0, 1).remove(1);
        }
        if x.ndim() == 1 { order } else { x.at(order).unique_indices().get() }
    })
}

/// How [`choice_with`] chooses.
#[derive(Clone, Debug)]
pub struct ChoiceOptions {
    /// Whether a row can be chosen again. It can by default.
    pub replace: bool,
    /// A weight for each row. By default they are equal.
    pub p: Option<Array>,
}

impl Default for ChoiceOptions {
    fn default() -> Self {
        Self { replace: true, p: None }
    }
}

/// Random rows of `x`, or for an integer `n` random numbers of `0..n`.
///
/// ```
/// use jax::prelude::*;
/// assert_eq!(random::choice(random::key(0), array![10, 20, 30], [4]).to_string(), "[20 10 30 20]");
/// ```
#[track_caller]
pub fn choice(key: Key, x: impl Operand, shape: impl Shape) -> Array {
    choice_with(key, x, shape, ChoiceOptions::default())
}

/// [`choice`] with weights, or without replacement.
///
/// ```
/// use jax::prelude::*;
///
/// let options = random::ChoiceOptions { replace: false, p: Some(array![0.0, 0.5, 0.0, 0.5]) };
/// assert_eq!(random::choice_with(random::key(0), 4, [2], options).sort(0).to_string(), "[1 3]");
/// ```
#[track_caller]
pub fn choice_with(key: Key, x: impl Operand, shape: impl Shape, options: ChoiceOptions) -> Array {
    let (x, shape) = (x.unsettled(), shape.request().shape);
    // A count is not written out, since it may be far larger than the sample.
    let count = x.host_integer().and_then(|count| usize::try_from(count).ok());
    let rows = if count.is_none() { Some(population("choice", x.settled())) } else { None };
    let length = count.unwrap_or_else(|| rows.as_ref().map_or(0, |rows| rows.shape()[0]));
    crate::ArrayType::new(DType::I32, &shape).check_limits().or_raise();
    let draws: usize = shape.iter().product();
    require!(
        draws == 0 || draws <= length || (options.replace && length > 0),
        "choice: cannot draw {draws} of {length} rows{}",
        if length > 0 { " without replacement" } else { "" }
    );
    let dtype = jnp::index_dtype_for(length);
    let indices = match options.p {
        _ if draws == 0 => jnp::zeros(0).astype(dtype),
        Some(p) => {
            let fits = p.shape() == [length];
            require!(fits, "choice: needs a weight for each of {length} rows, got {}", p.ty());
            weighted(key, p, draws, options.replace)
        }
        None if options.replace => randint(key, (draws, dtype), 0, length),
        None => permutation(key, length).get(..draws),
    };
    let indices = indices.reshape(&shape[..]);
    match rows {
        Some(rows) => rows.get(indices),
        None => indices,
    }
}

#[track_caller]
fn weighted(key: Key, p: Array, draws: usize, replace: bool) -> Array {
    sample(key, (draws, replace), [p], |key, (draws, replace), [p]| {
        let p = to_inexact(&p);
        let indices = if replace {
            let totals = p.cumsum(0);
            jnp::searchsorted(&totals, totals.get(-1) * (1.0 - uniform(key, (draws, p.dtype()))))
        } else {
            lax::top_k(gumbel(key, p.ty()) + p.ln(), draws).1
        };
        indices.astype(default_integer())
    })
}
