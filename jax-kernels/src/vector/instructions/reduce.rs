//! The steps of a reduction: into running totals, and from those to results.

use fearless_simd::prelude::*;

use super::{BinaryFunction, read, write};
use crate::lanes::{Isa, prefetch};
use crate::vector::machine::{Cursor, Handler, Instruction, Registers};

handler! {
    /// Loads and combines `count` blocks that are `distance` apart. With each, it asks for the memory
    /// that is the second operand's offset further on, unless that is zero.
    Combine<F: BinaryFunction; FORM> |simd, instruction, cursor, accumulator| {
        let [first, ahead, _] = &instruction.operands;
        let lines = size_of_val(accumulator) / if FORM == 0 { 64 } else { 128 };
        let mut source = cursor.locate(first);
        macro_rules! each_of_block {
            ($r:ident, $lanes:ident => $combined:expr) => {
                if ahead.offset != 0 {
                    let later = source.wrapping_offset(ahead.offset);
                    (0..lines).for_each(|line| prefetch(later.wrapping_add(64 * line)));
                }
                each_register!($r => {
                    let $lanes = read::<S, FORM>(simd, source, $r);
                    accumulator[$r] = $combined;
                });
            };
        }
        each_of_block!(r, lanes => lanes);
        for _ in 1..instruction.count {
            source = source.offset(instruction.distance);
            each_of_block!(r, lanes => F::apply::<S>(accumulator[r], lanes));
        }
        true
    }
}

handler! {
    /// Combines the accumulator with the operand, and stores the result there.
    Accumulate<F: BinaryFunction> |simd, instruction, cursor, accumulator| {
        let total = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            write::<S>(total, r, F::apply::<S>(accumulator[r], read::<S, 0>(simd, total, r)));
        });
        true
    }
}

handler! {
    /// Combines the eight registers into the first two.
    Condense<F: BinaryFunction> |_, _, _, accumulator| {
        each_register!(r => if r < 2 {
            let low = F::apply::<S>(accumulator[r], accumulator[(r + 2) % N]);
            let high = F::apply::<S>(accumulator[(r + 4) % N], accumulator[(r + 6) % N]);
            accumulator[r] = F::apply::<S>(low, high);
        });
        true
    }
}

/// Combines neighbouring lanes of `a` and then `b`.
#[inline(always)]
fn pair_up<S: Isa, F: BinaryFunction, const BYTES: usize>(a: S::u8s, b: S::u8s) -> S::u8s {
    if BYTES == 4 {
        let (even, odd) = a.bitcast::<S::u32s>().deinterleave(b.bitcast::<S::u32s>());
        F::apply::<S>(even.to_bytes(), odd.to_bytes())
    } else {
        let (even, odd) = a.bitcast::<S::u64s>().deinterleave(b.bitcast::<S::u64s>());
        F::apply::<S>(even.to_bytes(), odd.to_bytes())
    }
}

handler! {
    /// Combines each run of `2^count` lanes of `BYTES` bytes into one lane, and packs the results.
    Fold<F: BinaryFunction; BYTES> |_, instruction, _, accumulator| {
        let mut steps = instruction.count;
        macro_rules! halve {
            ($($registers:literal into $($r:literal)*;)*) => {$(
                if const { $registers <= N } && steps > 0 {
                    steps -= 1;
                    $(let [a, b] = [accumulator[2 * $r % N], accumulator[(2 * $r + 1) % N]];
                    accumulator[$r % N] = pair_up::<S, F, BYTES>(a, b);)*
                }
            )*};
        }
        halve!(8 into 0 1 2 3; 4 into 0 1; 2 into 0;);
        for _ in 0..steps {
            accumulator[0] = pair_up::<S, F, BYTES>(accumulator[0], accumulator[0]);
        }
        true
    }
}

handler! {
    /// Adds `f32` lanes to the `f64` totals in two neighbouring slots.
    AddToTotals |simd, instruction, cursor, accumulator| {
        let totals = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            let (low, high) = accumulator[r].bitcast::<S::f32s>().widen();
            let low = low + read::<S, 0>(simd, totals, 2 * r).bitcast::<S::f64s>();
            let high = high + read::<S, 0>(simd, totals, 2 * r + 1).bitcast::<S::f64s>();
            write::<S>(totals, 2 * r, low.to_bytes());
            write::<S>(totals, 2 * r + 1, high.to_bytes());
        });
        true
    }
}

handler! {
    /// Sets the totals of `AddToTotals` to zero.
    ClearTotals |simd, instruction, cursor, _| {
        let totals = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            write::<S>(totals, 2 * r, S::u8s::splat(simd, 0));
            write::<S>(totals, 2 * r + 1, S::u8s::splat(simd, 0));
        });
        true
    }
}

handler! {
    /// Loads the totals of `AddToTotals`, rounded to `f32`.
    LoadTotals |simd, instruction, cursor, accumulator| {
        let totals = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            let low = read::<S, 0>(simd, totals, 2 * r).bitcast::<S::f64s>();
            let high = read::<S, 0>(simd, totals, 2 * r + 1).bitcast::<S::f64s>();
            accumulator[r] = low.narrow(high).to_bytes();
        });
        true
    }
}
