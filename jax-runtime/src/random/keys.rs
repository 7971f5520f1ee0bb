//! Keys, and the Threefry stream of each.

use crate::axes::resolve_shape;
use crate::error::{OrRaise, require};
use crate::ir::Op;
use crate::jit::{bind_many, fused, fused_many};
use crate::tree::{Leaves, Tree, Walker};
use crate::{Array, DType, Index, Operand, Shape, jnp, lax};

/// The state of a random stream, or an array of such states. It cannot be cloned.
#[derive(Debug)]
#[must_use = "a key does nothing until it is given to a sampler"]
pub struct Key(Array);

impl Key {
    /// The shape of an array of keys; one key has no axes.
    ///
    /// ```
    /// assert_eq!(jax::random::split_many(jax::random::key(0), [2, 3]).shape(), [2, 3]);
    /// ```
    pub fn shape(&self) -> &[usize] {
        self.0.shape().split_last().map_or(&[], |(_, shape)| shape)
    }

    /// The keys at `index` in an array of keys. Each place holds one stream, so read it only once.
    ///
    /// ```
    /// use jax::random;
    ///
    /// let keys = random::split_many(random::key(0), 5);
    /// assert_eq!(random::key_data(&keys.get(2)).to_string(), "[4146024105 2718843009]");
    /// assert_eq!(keys.get(3..).shape(), [2]);
    /// ```
    #[track_caller]
    pub fn get(&self, index: impl Index + Clone) -> Self {
        require!(!self.shape().is_empty(), "get: needs an array of keys, got one key");
        let [high, low] = [0, 1].map(|word| self.0.get((jnp::Ellipsis, word)));
        Self(jnp::stack([high.get(index.clone()), low.get(index)], -1))
    }

    /// A copy, for a stream whose numbers are never used together with the original's.
    pub(super) fn twin(&self) -> Self {
        Self(self.0.clone())
    }

    /// The two words of one key.
    #[track_caller]
    pub(super) fn into_words(self) -> Array {
        require!(
            self.0.shape() == [2] && self.0.dtype() == DType::U32,
            "needs one key, which is uint32[2], got {}; use `vmap_at` or a loop for an array of keys",
            self.0.ty()
        );
        self.0
    }

    pub(super) fn from_words(words: Array) -> Self {
        Self(words)
    }
}

impl Tree for Key {
    type Owned = Self;

    fn walk<'a>(&'a self, walker: &mut Walker<'a>) {
        self.0.walk(walker);
    }

    fn rebuild(&self, leaves: &mut Leaves<'_>) -> Self {
        Self(self.0.rebuild(leaves))
    }
}

/// The high and the low word of an integer. One of 32 bits or fewer has a high word of zero.
fn halves(integer: &Array) -> [Array; 2] {
    let low = integer.astype(DType::U32);
    let high = if integer.dtype().size() == 8 {
        lax::shift_right_logical(integer, 32).astype(DType::U32)
    } else {
        jnp::zeros_like(&low)
    };
    [high, low]
}

/// The key of an integer seed.
///
/// ```
/// use jax::random;
/// assert_eq!(random::key_data(&random::key(42)).to_string(), "[ 0 42]");
/// ```
#[track_caller]
pub fn key(seed: impl Operand) -> Key {
    Key(fused((), [seed.to_array()], |(), [seed]| {
        require!(
            seed.ndim() == 0 && seed.dtype().is_integer(),
            "key: the seed must be an integer scalar, got {}",
            seed.ty()
        );
        jnp::stack(halves(&seed), 0)
    }))
}

/// The raw words of a key: `uint32`, with a last axis of 2.
///
/// ```
/// use jax::random;
/// assert_eq!(random::key_data(&random::key(7)).to_string(), "[0 7]");
/// ```
pub fn key_data(key: &Key) -> Array {
    key.0.clone()
}

/// The key, or array of keys, with these raw words. Undoes [`key_data`].
///
/// ```
/// let keys = jax::random::wrap_key_data(jax::array![[0u32, 7], [0, 8], [0, 9]]);
/// assert_eq!(keys.shape(), [3]);
/// ```
#[track_caller]
pub fn wrap_key_data(words: impl Operand) -> Key {
    let words = words.to_array();
    let fits = words.dtype() == DType::U32 && words.shape().last() == Some(&2);
    require!(fits, "wrap_key_data: needs uint32 with a last axis of 2, got {}", words.ty());
    Key(words.with_weakness(false))
}

fn threefry(words: &Array, counter: [Array; 2]) -> [Array; 2] {
    let [first, second] = [0, 1].map(|word| words.get(word).broadcast_to(counter[0].shape()));
    let mut block = bind_many(Op::Threefry, &[&first, &second, &counter[0], &counter[1]]);
    [block.remove(0), block.remove(0)]
}

/// Two random words for each element of `shape`: the encryption of its row-major position.
pub(super) fn blocks(words: &Array, shape: &[usize]) -> [Array; 2] {
    crate::ArrayType::new(DType::U32, shape).check_limits().or_raise();
    let count = shape.iter().product();
    let positions =
        lax::iota(if u32::try_from(count).is_ok() { DType::U32 } else { DType::U64 }, count);
    threefry(words, halves(&positions)).map(|word| word.reshape(shape))
}

/// An array of new keys, for [`vmap_at`](crate::vmap_at) or a loop.
///
/// ```
/// use jax::random;
/// assert_eq!(random::split_many(random::key(0), 5).shape(), [5]);
/// ```
#[track_caller]
pub fn split_many(key: Key, shape: impl Shape) -> Key {
    let shape = resolve_shape(&shape.integers()).or_raise();
    Key(fused(shape, [key.into_words()], |shape, [words]| jnp::stack(blocks(&words, &shape), -1)))
}

/// `N` new keys.
///
/// ```
/// use jax::random;
///
/// let [a, b, c] = random::split_into(random::key(0));
/// assert_eq!(random::key_data(&c).to_string(), "[4146024105 2718843009]");
/// ```
#[track_caller]
pub fn split_into<const N: usize>(key: Key) -> [Key; N] {
    let keys = fused_many(N, &[key.into_words()], |count, words| {
        let all = split_many(Key(words[0].clone()), count).0;
        (0..count).map(|index| all.get(index)).collect()
    });
    std::array::from_fn(|index| Key(keys[index].clone()))
}

/// Two new keys.
///
/// ```
/// use jax::random;
///
/// let (first, _) = random::split(random::key(0));
/// assert_eq!(random::key_data(&first).to_string(), "[1797259609 2579123966]");
/// ```
#[track_caller]
pub fn split(key: Key) -> (Key, Key) {
    split_into(key).into()
}

/// A new key for an integer, such as a step's number. The key is only borrowed, since each integer
/// gives another stream.
///
/// ```
/// use jax::random;
/// assert_eq!(random::key_data(&random::fold_in(&random::key(0), 2)).to_string(), "[4146024105 2718843009]");
/// ```
#[track_caller]
pub fn fold_in(key: &Key, data: impl Operand) -> Key {
    Key(fused((), [key.twin().into_words(), data.to_array()], |(), [words, data]| {
        require!(
            data.ndim() == 0 && data.dtype().is_integer(),
            "fold_in: the data must be an integer scalar, got {}",
            data.ty()
        );
        jnp::stack(threefry(&words, halves(&data.astype(DType::U32))), 0)
    }))
}
