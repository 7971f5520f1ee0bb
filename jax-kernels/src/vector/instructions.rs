//! The instructions: loops, loads and stores, and the forms in which arithmetic takes operands.
//!
//! A parameter `SPLAT` is 0 for an operand that is a whole block in memory, and otherwise the size
//! of a single value, which every lane gets. An instruction on "parts" has as its second
//! operand a [`Part`] for each register.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::machine::{CONSTANTS, Cursor, Handler, Instruction, Registers, SLOTS, STREAMS};
use super::narrow;
use super::spread::Piece;
use crate::lanes::{Isa, load_first, prefetch, store_first, vectorized};

/// A function of the lanes of one vector.
pub(super) trait UnaryFunction {
    fn apply<S: Isa>(x: S::u8s) -> S::u8s;
}

/// A function of the lanes of two vectors.
pub(super) trait BinaryFunction {
    fn apply<S: Isa>(a: S::u8s, b: S::u8s) -> S::u8s;
}

/// A function of the lanes of three vectors.
pub(super) trait TernaryFunction {
    fn apply<S: Isa>(a: S::u8s, b: S::u8s, c: S::u8s) -> S::u8s;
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
            unsafe fn run<S: Isa, const N: usize>(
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
unsafe fn read<S: Isa, const SPLAT: usize>(simd: S, source: *const u8, r: usize) -> S::u8s {
    // SAFETY: the caller passes an operand of this form.
    unsafe {
        match SPLAT {
            1 => S::u32s::splat(simd, source.read().into()).to_bytes(),
            2 => S::u32s::splat(simd, source.cast::<u16>().read_unaligned().into()).to_bytes(),
            4 => S::u32s::splat(simd, source.cast::<u32>().read_unaligned()).to_bytes(),
            8 => S::u64s::splat(simd, source.cast::<u64>().read_unaligned()).to_bytes(),
            _ => source.cast::<S::u8s>().add(r).read_unaligned(),
        }
    }
}

/// Writes the part of a block that goes with register `r`.
#[inline(always)]
unsafe fn write<S: Isa>(target: *mut u8, r: usize, value: S::u8s) {
    // SAFETY: the caller passes a block with room for that register.
    unsafe { target.cast::<S::u8s>().add(r).write_unaligned(value) }
}

/// Where one register of a block lies in an array. It is two of a program's constants.
#[derive(Clone, Copy)]
#[repr(C)]
struct Part {
    /// The distance from the block's first element.
    offset: i64,
    /// The number of 32-bit words of the register that are in use.
    words: u64,
}

impl Part {
    #[inline(always)]
    fn start(self, block: *mut u8) -> *mut u8 {
        block.wrapping_offset(self.offset as isize)
    }

    #[inline(always)]
    fn mask<S: Isa>(self, simd: S) -> S::mask32s {
        word_numbers(simd).simd_lt(self.words as i32)
    }
}

/// The first operand of an instruction on parts, and the parts.
#[inline(always)]
unsafe fn parts<'a, const N: usize>(
    instruction: &Instruction,
    cursor: &Cursor,
) -> (*mut u8, &'a [Part; N]) {
    let [block, parts, _] = &instruction.operands;
    // SAFETY: the caller passes such an instruction, whose constants outlive its run.
    unsafe { (cursor.locate(block), &*(*cursor.table.add(CONSTANTS)).offset(parts.offset).cast()) }
}

#[inline(always)]
fn word_numbers<S: Isa>(simd: S) -> S::i32s {
    S::i32s::from_slice(
        simd,
        &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15][..S::i32s::LEN],
    )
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
    /// Asks for the `count` cache lines from the operand on, which need not be valid.
    Prefetch |_, instruction, cursor, _| {
        let start = cursor.locate(&instruction.operands[0]);
        (0..instruction.count).for_each(|line| prefetch(start.wrapping_add(64 * line)));
        true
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
    LoadParts<; SPLAT> |simd, instruction, cursor, accumulator| {
        let (source, parts) = parts::<N>(instruction, cursor);
        each_register!(r => accumulator[r] = match SPLAT {
            0 => load_first::<S, S::u32s>(simd, parts[r].start(source), parts[r].words as usize).to_bytes(),
            _ => read::<S, SPLAT>(simd, parts[r].start(source), 0),
        });
        true
    }
}

handler! {
    StoreParts |_, instruction, cursor, accumulator| {
        let (target, parts) = parts::<N>(instruction, cursor);
        each_register!(r => {
            let words: S::u32s = accumulator[r].bitcast();
            store_first(words, parts[r].start(target), parts[r].words as usize);
        });
        true
    }
}

handler! {
    /// `LoadParts` for unsigned elements that are narrower than the lanes.
    LoadNarrow<; SIZE, LANE> |simd, instruction, cursor, accumulator| {
        let (source, parts) = parts::<N>(instruction, cursor);
        each_register!(r => {
            let count = parts[r].words as usize / (LANE / 4);
            accumulator[r] = narrow::load::<S, SIZE, LANE>(simd, parts[r].start(source), count);
        });
        true
    }
}

handler! {
    StoreNarrow<; SIZE, LANE> |_, instruction, cursor, accumulator| {
        let (target, parts) = parts::<N>(instruction, cursor);
        each_register!(r => {
            let count = parts[r].words as usize / (LANE / 4);
            narrow::store::<S, SIZE, LANE>(accumulator[r], parts[r].start(target), count);
        });
        true
    }
}

handler! {
    /// Loads registers that are `distance` apart. The second operand has the `count` pieces of each.
    LoadSpread |_, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        let pieces = cursor.locate(&instruction.operands[1]).cast::<Piece>();
        for &piece in std::slice::from_raw_parts(pieces, instruction.count) {
            each_register!(r => {
                let first = source.offset(r as isize * instruction.distance);
                piece.prefetch(first, instruction.distance);
                piece.load::<S>(first, &mut accumulator[r]);
            });
        }
        true
    }
}

handler! {
    /// The reverse of `LoadSpread`.
    StoreSpread |_, instruction, cursor, accumulator| {
        let target = cursor.locate(&instruction.operands[0]);
        let pieces = cursor.locate(&instruction.operands[1]).cast::<Piece>();
        for &piece in std::slice::from_raw_parts(pieces, instruction.count) {
            each_register!(r => {
                let first = target.offset(r as isize * instruction.distance);
                piece.prefetch(first, instruction.distance);
                piece.store::<S>(first, accumulator[r]);
            });
        }
        true
    }
}

handler! {
    /// Fills eight registers with 32-bit lanes from unsigned elements of 1 or 2 bytes.
    LoadExtended<; BYTES> |simd, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        each_register!(r => if r.is_multiple_of(2) {
            let halves: S::u16s = match (BYTES, r % 4) {
                (1, 0) => read::<S, 0>(simd, source, r / 4).widen().0,
                (1, _) => read::<S, 0>(simd, source, r / 4).widen().1,
                _ => read::<S, 0>(simd, source, r / 2).bitcast(),
            };
            let (low, high) = halves.widen();
            (accumulator[r], accumulator[(r + 1) % N]) = (low.to_bytes(), high.to_bytes());
        });
        true
    }
}

handler! {
    /// `LoadExtended` for 2-byte elements that go to the high half of their lanes.
    LoadHighHalves |simd, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        each_register!(r => if r.is_multiple_of(2) {
            let halves: S::u16s = read::<S, 0>(simd, source, r / 2).bitcast();
            let zeros = S::u16s::splat(simd, 0);
            let (low, high) = match cfg!(target_endian = "little") {
                true => zeros.interleave(halves),
                false => halves.interleave(zeros),
            };
            (accumulator[r], accumulator[(r + 1) % N]) = (low.to_bytes(), high.to_bytes());
        });
        true
    }
}

handler! {
    /// Stores the low 1 or 2 bytes of each 32-bit lane of eight registers.
    StoreTruncated<; BYTES> |_, instruction, cursor, accumulator| {
        let target = cursor.locate(&instruction.operands[0]);
        macro_rules! halves {
            ($r:expr) => {
                accumulator[$r % N].bitcast::<S::u32s>().narrow(accumulator[($r + 1) % N].bitcast())
            };
        }
        each_register!(r => match BYTES {
            1 if r.is_multiple_of(4) => write::<S>(target, r / 4, halves!(r).narrow(halves!(r + 2))),
            2 if r.is_multiple_of(2) => write::<S>(target, r / 2, halves!(r).to_bytes()),
            _ => {}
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
    /// Replaces the words that the parts do not use by an 8-byte operand.
    FillUnused |simd, instruction, cursor, accumulator| {
        let (filler, parts) = parts::<N>(instruction, cursor);
        let filler: S::u32s = read::<S, 8>(simd, filler, 0).bitcast();
        each_register!(r => {
            accumulator[r] = parts[r].mask(simd).select(accumulator[r].bitcast(), filler).to_bytes();
        });
        true
    }
}

handler! {
    /// Counts from the address of each part in steps of `distance`, in lanes of `BYTES` bytes.
    Count<; BYTES> |simd, instruction, cursor, accumulator| {
        let (origin, parts) = parts::<N>(instruction, cursor);
        let short = word_numbers(simd) * instruction.distance as i32;
        let long = (word_numbers(simd).bitcast::<S::i64s>() >> 33) * instruction.distance as i64;
        each_register!(r => accumulator[r] = match BYTES {
            4 => (short + parts[r].start(origin).addr() as i32).to_bytes(),
            _ => (long + parts[r].start(origin).addr() as isize as i64).to_bytes(),
        });
        true
    }
}

handler! {
    /// Calls a scalar function on the two operands, and loses the accumulator.
    Call |simd, instruction, cursor, accumulator| {
        let [target, source, _] = &instruction.operands;
        let (target, source) = (cursor.locate(target), cursor.locate(source));
        instruction.scalar.unwrap_unchecked()(target, source, instruction.distance, instruction.count);
        *accumulator = [S::u8s::splat(simd, 0); N];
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
    /// `Map` for a long function, which runs as a loop over the staging slot.
    MapStaged<F: UnaryFunction> |simd, _, cursor, accumulator| {
        let staged = *cursor.table.add(SLOTS);
        each_register!(r => write::<S>(staged, r, accumulator[r]));
        map_in_place::<S, F>(staged, N);
        each_register!(r => accumulator[r] = read::<S, 0>(simd, staged, r));
        true
    }
}

handler! {
    /// `Zip` for a long function, which runs as a loop over the staging slot.
    ZipStaged<F: BinaryFunction; SPLAT> |simd, instruction, cursor, accumulator| {
        let (staged, b) = (*cursor.table.add(SLOTS), cursor.locate(&instruction.operands[0]));
        each_register!(r => write::<S>(staged, r, accumulator[r]));
        zip_in_place::<S, F>(staged, N, b, SPLAT);
        each_register!(r => accumulator[r] = read::<S, 0>(simd, staged, r));
        true
    }
}

#[inline(never)]
unsafe fn map_in_place<S: Isa, F: UnaryFunction>(block: *mut u8, registers: usize) {
    // SAFETY: a handler of this level passes a block with that many registers.
    unsafe {
        vectorized!(simd = S => for r in 0..registers {
            write::<S>(block, r, F::apply::<S>(read::<S, 0>(simd, block, r)));
        })
    }
}

#[inline(never)]
unsafe fn zip_in_place<S: Isa, F: BinaryFunction>(
    block: *mut u8,
    registers: usize,
    operand: *const u8,
    splat: usize,
) {
    // SAFETY: as above, with an operand of the form that `splat` names.
    unsafe {
        vectorized!(simd = S => for r in 0..registers {
            let b = match splat {
                0 => read::<S, 0>(simd, operand, r),
                4 => read::<S, 4>(simd, operand, r),
                _ => read::<S, 8>(simd, operand, r),
            };
            write::<S>(block, r, F::apply::<S>(read::<S, 0>(simd, block, r), b));
        })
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
