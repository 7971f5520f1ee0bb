//! Translates `rng_bit_generator`, with the streams that XLA has on a CPU.

use super::{Step, emit_many, unsupported};
use crate::error::{Result, ensure};
use crate::ir::Op;
use crate::lax::{self, cast};
use crate::shape::{Dims, inserted, replaced};
use crate::{Array, ArrayType, DType, jnp};

/// From Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011).
const PHILOX_MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
const PHILOX_KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
const PHILOX_ROUNDS: usize = 10;

pub(super) fn bit_generator(step: &Step) -> Result<Vec<Array>> {
    let ([state], wanted) = (step.operands()?, ArrayType::new(DType::U64, &[2]));
    ensure!(
        *state.ty() == wanted && step.results.len() == 2,
        "there must be a state of {wanted} and two results"
    );
    let ty = &step.results[1];
    if !ty.dtype.is_integer() {
        return Err(unsupported(format_args!("a result of {}", ty.dtype)));
    }
    let [next, bits] = match step.op.word("rng_algorithm")? {
        "THREE_FRY" => threefry(state, ty.dtype, ty.shape())?,
        "PHILOX" | "DEFAULT" => philox(state, ty),
        _ => return Err(unsupported("this algorithm")),
    };
    Ok(vec![next, cast(&lax::reshape(bits, ty.shape()), ty.dtype, false)])
}

/// The low word, then the high one.
fn halves(x: Array) -> [Array; 2] {
    [x.clone(), lax::shift_right_logical(x, 32)].map(|x| cast(&x, DType::U32, false))
}

fn joined(halves: &[Array]) -> Array {
    let [low, high] = [0, 1].map(|i| cast(&halves[i], DType::U64, false));
    lax::bitwise_or(low, lax::shift_left(high, 32))
}

/// The state is a key and a counter, and each count gives two words.
fn threefry(state: &Array, dtype: DType, shape: &[usize]) -> Result<[Array; 2]> {
    // Narrow results take both words in turn along the first even axis, or else the longest.
    let whole: Dims = if shape.is_empty() { [1][..].into() } else { shape.into() };
    let longest = (0..whole.len()).rev().max_by_key(|&axis| whole[axis]).unwrap_or(0);
    let axis = whole.iter().position(|length| length % 2 == 0).unwrap_or(longest);
    let pairs = if dtype.size() == 8 { whole[axis] } else { whole[axis].div_ceil(2) };
    let counts = inserted(&replaced(&whole, axis, pairs), axis + 1, 1);

    let (key, counter, size) = (state.get(0), state.get(1), counts.iter().product::<usize>());
    let offsets = lax::reshape(lax::iota(DType::U64, size), &counts);
    let inputs = [lax::broadcast(&key, &counts), lax::add(&counter, offsets)].map(halves);
    let words = emit_many(Op::Threefry, inputs.as_flattened())?;
    let bits = if dtype.size() == 8 {
        joined(&words)
    } else {
        let both =
            lax::reshape(lax::concatenate(&words, axis + 1), &replaced(&whole, axis, 2 * pairs));
        lax::slice(&both, &vec![0; whole.len()], &whole, &vec![1; whole.len()])
    };
    let next = jnp::stack([key, lax::add(counter, size as u64)], 0);
    Ok([next, bits])
}

/// Each count gives four words. The key is also the high half of the counter.
fn philox(state: &Array, ty: &ArrayType) -> [Array; 2] {
    let (key, counter, is_wide) = (state.get(0), state.get(1), ty.dtype.size() == 8);
    let counts = ty.size().div_ceil(if is_wide { 2 } else { 4 });
    let low = lax::add(&counter, lax::iota(DType::U64, counts));
    let high = lax::add(&key, cast(&low.lt(&counter), DType::U64, false));

    let (mut words, mut keys) = ([low, high].map(halves).concat(), halves(key.clone()));
    for _ in 0..PHILOX_ROUNDS {
        let product = |i: usize| cast(&words[2 * i], DType::U64, false) * PHILOX_MULTIPLIERS[i];
        let [[low, high], [other_low, other_high]] = [0, 1].map(product).map(halves);
        words =
            vec![other_high ^ &words[1] ^ &keys[0], other_low, high ^ &words[3] ^ &keys[1], low];
        keys = [0, 1].map(|i| lax::add(&keys[i], PHILOX_KEY_STEPS[i]));
    }
    if is_wide {
        words = words.chunks(2).map(joined).collect();
    }
    let bits = lax::slice(jnp::stack(&words, 1).flatten(), &[0], &[ty.size()], &[1]);
    [jnp::stack([key, lax::add(counter, counts as u64)], 0), bits]
}
