//! The hash behind random numbers.

use fearless_simd::prelude::*;

use super::{read, write};
use crate::lanes::Isa;
use crate::vector::machine::{Cursor, Handler, Instruction, Registers, SLOTS};

handler! {
    /// Threefry-2x32 with 20 rounds. The accumulator is the first word of the counter, and the
    /// operands are the two of the key and the second of the counter. The first word of the result
    /// replaces the accumulator, and the second goes to the staging slot.
    Threefry |simd, instruction, cursor, accumulator| {
        let [first_key, second_key, counter] = &instruction.operands;
        let (first_key, second_key) = (cursor.locate(first_key), cursor.locate(second_key));
        let (counter, staged) = (cursor.locate(counter), *cursor.table.add(SLOTS));
        let mut x = [S::u32s::splat(simd, 0); N];
        let mut y = x;
        macro_rules! key {
            ($word:expr, $r:expr) => {{
                let first = read::<S, 0>(simd, first_key, $r).bitcast::<S::u32s>();
                let second = read::<S, 0>(simd, second_key, $r).bitcast::<S::u32s>();
                [first, second, first ^ second ^ 0x1BD1_1BDA][$word % 3]
            }};
        }
        each_register!(r => {
            x[r] = accumulator[r].bitcast::<S::u32s>() + key!(0, r);
            y[r] = read::<S, 0>(simd, counter, r).bitcast::<S::u32s>() + key!(1, r);
        });
        // Round by round across the registers, since each round waits for the one before.
        macro_rules! rounds {
            ($($group:literal: $($rotation:literal)*;)*) => {$(
                $(for r in 0..N {
                    x[r] += y[r];
                    y[r] = ((y[r] << $rotation) | (y[r] >> (32 - $rotation))) ^ x[r];
                })*
                for r in 0..N {
                    x[r] += key!($group, r);
                    y[r] += key!($group + 1, r) + $group;
                }
            )*};
        }
        rounds!(1: 13 15 26 6; 2: 17 29 16 24; 3: 13 15 26 6; 4: 17 29 16 24; 5: 13 15 26 6;);
        each_register!(r => {
            accumulator[r] = x[r].to_bytes();
            write::<S>(staged, r, y[r].to_bytes());
        });
        true
    }
}
