//! The instructions: loops, loads and stores, and the forms in which arithmetic takes operands.
//!
//! A parameter `SPLAT` is 0 for an operand that is a whole block in memory, and 4 or 8 for a single
//! value of that many bytes, which every lane gets.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::machine::{CONSTANTS, Cursor, Handler, Instruction, Registers, SLOTS, STREAMS};
use super::target::Target;

/// A function of the lanes of one vector.
pub(super) trait UnaryFunction {
    fn apply<S: Target>(x: S::u8s) -> S::u8s;
}

/// A function of the lanes of two vectors.
pub(super) trait BinaryFunction {
    fn apply<S: Target>(a: S::u8s, b: S::u8s) -> S::u8s;
}

/// A function of the lanes of three vectors.
pub(super) trait TernaryFunction {
    fn apply<S: Target>(a: S::u8s, b: S::u8s, c: S::u8s) -> S::u8s;
}

/// Repeats a statement for each register. A loop might not be unrolled, and the accumulator would
/// then live on the stack.
macro_rules! each_register {
    ($r:ident => $body:expr) => { each_register!($r => $body; 0 1 2 3 4 5 6 7) };
    ($r:ident => $body:expr; $($index:literal)*) => {{
        $(if const { $index < N } { let $r: usize = $index % N; $body; })*
    }};
}

/// Defines a handler. Its body may touch the memory that its instruction's operands name.
macro_rules! handler {
    (
        $(#[$doc:meta])*
        $name:ident $(<$($function:ident: $bound:ident)? $(; $($splat:ident),+)?>)?
        |$simd:pat_param, $instruction:pat_param, $cursor:pat_param, $accumulator:pat_param|
        $body:block
    ) => {
        $(#[$doc])*
        pub(super) struct $name $(<$($function,)? $($(const $splat: usize),+)?>)?
            $($((PhantomData<$function>))?)?;

        impl $(<$($function: $bound,)? $($(const $splat: usize),+)?>)? Handler
            for $name $(<$($function,)? $($($splat),+)?>)?
        {
            #[inline(always)]
            #[allow(unused_unsafe, reason = "some handlers touch no memory")]
            unsafe fn run<S: Target, const N: usize>(
                $simd: S,
                $instruction: &Instruction,
                $cursor: &mut Cursor,
                $accumulator: &mut Registers<S, N>,
            ) -> bool {
                // SAFETY: `emit` gives each handler operands that cover what it reads and writes,
                // and `Program::run` requires the memory behind them to be valid.
                unsafe { $body }
            }
        }
    };
}

/// Reads the part of an operand that goes with register `r`.
#[inline(always)]
unsafe fn read<S: Target, const SPLAT: usize>(simd: S, source: *const u8, r: usize) -> S::u8s {
    // SAFETY: the caller passes an operand of this form.
    unsafe {
        match SPLAT {
            4 => S::u32s::splat(simd, source.cast::<u32>().read_unaligned()).to_bytes(),
            8 => S::u64s::splat(simd, source.cast::<u64>().read_unaligned()).to_bytes(),
            _ => source.cast::<S::u8s>().add(r).read_unaligned(),
        }
    }
}

/// Writes the part of a block that goes with register `r`.
#[inline(always)]
unsafe fn write<S: Target>(target: *mut u8, r: usize, value: S::u8s) {
    // SAFETY: the caller passes a block with room for that register.
    unsafe { target.cast::<S::u8s>().add(r).write_unaligned(value) }
}

/// The position in the block of each 32-bit word of register `r`.
#[inline(always)]
unsafe fn word_positions<S: Target>(simd: S, r: usize) -> S::i32s {
    const POSITIONS: [i32; 128] = {
        let (mut positions, mut word) = ([0; 128], 0);
        while word < 128 {
            positions[word] = word as i32;
            word += 1;
        }
        positions
    };
    // SAFETY: a block has at most 128 words.
    unsafe { read::<S, 0>(simd, POSITIONS.as_ptr().cast(), r) }.bitcast()
}

/// Which words of register `r` are among the first `count` of the block.
#[inline(always)]
unsafe fn leading_words<S: Target>(simd: S, r: usize, count: usize) -> S::mask32s {
    // SAFETY: `r` names a register.
    unsafe { word_positions(simd, r) }.simd_lt(count as i32)
}

/// Jumps back to the start of a loop, and says whether there is fuel to go on.
#[inline(always)]
fn jump_back(instruction: &Instruction, cursor: &mut Cursor) -> bool {
    cursor.next = cursor.next.wrapping_offset(-instruction.distance);
    cursor.fuel -= instruction.distance;
    cursor.fuel > 0
}

handler! {
    /// Ends the program.
    Stop |_, _, cursor, _| {
        cursor.next = std::ptr::null();
        false
    }
}

handler! {
    /// Returns to the driver, which loses the accumulator.
    Pause |_, _, _, _| { false }
}

handler! {
    /// Closes an innermost loop of `count` trips.
    Repeat |_, instruction, cursor, _| {
        cursor.index += 1;
        if cursor.index < instruction.count as isize {
            return jump_back(instruction, cursor);
        }
        cursor.index = 0;
        true
    }
}

handler! {
    /// Closes an outer loop of `count` trips. The first operand's entry is its counter. The second
    /// operand's offset finds the streams' strides among the constants, and its entry counts them.
    Advance |_, instruction, cursor, _| {
        let [counter, strides, _] = &instruction.operands;
        let trips = &mut *cursor.table.add(counter.entry).cast::<usize>();
        let again = *trips + 1 < instruction.count;
        let steps = if again { 1 } else { -(*trips as isize) };
        *trips = trips.wrapping_add_signed(steps);
        let first_stride = (*cursor.table.add(CONSTANTS)).offset(strides.offset).cast::<i64>();
        for stream in 0..strides.entry {
            // Volatile, or the loop is vectorised and the next instruction stalls on its stores.
            let stride = first_stride.add(stream).read_volatile() as isize;
            let pointer = cursor.table.add(STREAMS + stream);
            *pointer = (*pointer).wrapping_offset(steps * stride);
        }
        !again || jump_back(instruction, cursor)
    }
}

handler! {
    Load<; SPLAT> |simd, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        each_register!(r => accumulator[r] = read::<S, SPLAT>(simd, source, r));
        true
    }
}

handler! {
    Store |_, instruction, cursor, accumulator| {
        let target = cursor.locate(&instruction.operands[0]);
        each_register!(r => write::<S>(target, r, accumulator[r]));
        true
    }
}

handler! {
    /// Loads the first `count` words.
    LoadLeading |simd, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            let mask = leading_words(simd, r, instruction.count);
            let part = source.wrapping_add(r * S::u8s::LEN);
            accumulator[r] = simd.load_masked(part, mask).to_bytes();
        });
        true
    }
}

handler! {
    /// Stores the first `count` words.
    StoreLeading |simd, instruction, cursor, accumulator| {
        let (target, count) = (cursor.locate(&instruction.operands[0]), instruction.count);
        each_register!(r => {
            let part = target.wrapping_add(r * S::u8s::LEN);
            S::store_masked(part, leading_words(simd, r, count), accumulator[r].bitcast());
        });
        true
    }
}

handler! {
    /// Stores the first lane.
    StoreFirst<; BYTES> |_, instruction, cursor, accumulator| {
        let target = cursor.locate(&instruction.operands[0]);
        match BYTES {
            4 => target.cast::<u32>().write_unaligned(accumulator[0].bitcast::<S::u32s>()[0]),
            _ => target.cast::<u64>().write_unaligned(accumulator[0].bitcast::<S::u64s>()[0]),
        }
        true
    }
}

handler! {
    /// Replaces all but the first `count` words by an 8-byte operand.
    FillTrailing |simd, instruction, cursor, accumulator| {
        let filler = read::<S, 8>(simd, cursor.locate(&instruction.operands[0]), 0);
        each_register!(r => {
            let mask = leading_words(simd, r, instruction.count);
            let kept: S::u32s = mask.select(accumulator[r].bitcast(), filler.bitcast());
            accumulator[r] = kept.to_bytes();
        });
        true
    }
}

handler! {
    /// Counts from the operand's address in steps of `distance`, in lanes of `BYTES` bytes.
    Count<; BYTES> |simd, instruction, cursor, accumulator| {
        let start = cursor.locate(&instruction.operands[0]).addr();
        each_register!(r => {
            let words = word_positions(simd, r);
            accumulator[r] = match BYTES {
                4 => (words * instruction.distance as i32 + start as i32).to_bytes(),
                _ => {
                    let lanes = words.bitcast::<S::i64s>() >> 33;
                    (lanes * instruction.distance as i64 + start as i64).to_bytes()
                }
            };
        });
        true
    }
}

handler! {
    /// Has a scalar function fill the accumulator from the operand.
    Gather |simd, instruction, cursor, accumulator| {
        let (staged, source) = (*cursor.table.add(SLOTS), cursor.locate(&instruction.operands[0]));
        let gather = instruction.scalar.unwrap_unchecked();
        gather(staged, source, instruction.distance, instruction.count);
        each_register!(r => accumulator[r] = read::<S, 0>(simd, staged, r));
        true
    }
}

handler! {
    /// Has a scalar function write the accumulator to the operand.
    Scatter |simd, instruction, cursor, accumulator| {
        let (staged, target) = (*cursor.table.add(SLOTS), cursor.locate(&instruction.operands[0]));
        each_register!(r => write::<S>(staged, r, accumulator[r]));
        let scatter = instruction.scalar.unwrap_unchecked();
        scatter(target, staged, instruction.distance, instruction.count);
        each_register!(r => accumulator[r] = read::<S, 0>(simd, staged, r));
        true
    }
}

handler! {
    Map<F: UnaryFunction> |_, _, _, accumulator| {
        each_register!(r => accumulator[r] = F::apply::<S>(accumulator[r]));
        true
    }
}

handler! {
    Zip<F: BinaryFunction; SPLAT> |simd, instruction, cursor, accumulator| {
        let b = cursor.locate(&instruction.operands[0]);
        each_register!(r => {
            accumulator[r] = F::apply::<S>(accumulator[r], read::<S, SPLAT>(simd, b, r));
        });
        true
    }
}

handler! {
    ZipTwo<F: TernaryFunction; FIRST, SECOND> |simd, instruction, cursor, accumulator| {
        let b = cursor.locate(&instruction.operands[0]);
        let c = cursor.locate(&instruction.operands[1]);
        each_register!(r => {
            let (b, c) = (read::<S, FIRST>(simd, b, r), read::<S, SECOND>(simd, c, r));
            accumulator[r] = F::apply::<S>(accumulator[r], b, c);
        });
        true
    }
}

handler! {
    /// Combines all lanes, of `distance` bytes each, into the first.
    Fold<F: BinaryFunction> |_, instruction, _, accumulator| {
        let mut parts = *accumulator;
        each_register!(r => if r > 0 {
            let (from, into) = (N - r, (N - r - 1) / 2);
            parts[into] = F::apply::<S>(parts[into], parts[from]);
        });
        let mut total = parts[0];
        macro_rules! fold {
            ($words:literal if $needed:expr) => {
                if $needed {
                    let words = total.bitcast::<S::u32s>();
                    total = F::apply::<S>(total, words.slide::<$words>(words).to_bytes());
                }
            };
        }
        fold!(8 if S::u32s::LEN > 8);
        fold!(4 if S::u32s::LEN > 4);
        fold!(2 if S::u32s::LEN > 2);
        fold!(1 if instruction.distance == 4);
        accumulator[0] = total;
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
