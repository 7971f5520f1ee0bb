//! Loads and stores. An instruction on "parts" has as its second operand a [`Part`] for each register.

use fearless_simd::prelude::*;

use super::{read, write};
use crate::lanes::{Isa, load_first, prefetch, store_first};
use crate::vector::machine::{CONSTANTS, Cursor, Handler, Instruction, Registers};
use crate::vector::narrow;
use crate::vector::spread::Piece;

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

handler! {
    /// Asks for the cache lines from the operand on, which need not be valid.
    Prefetch<; LINES> |_, instruction, cursor, _| {
        let start = cursor.locate(&instruction.operands[0]);
        (0..LINES).for_each(|line| prefetch(start.wrapping_add(64 * line)));
        true
    }
}

handler! {
    Load<; FORM> |simd, instruction, cursor, accumulator| {
        let source = cursor.locate(&instruction.operands[0]);
        each_register!(r => accumulator[r] = read::<S, FORM>(simd, source, r));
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
    LoadParts<; FORM> |simd, instruction, cursor, accumulator| {
        let (source, parts) = parts::<N>(instruction, cursor);
        each_register!(r => accumulator[r] = match FORM {
            0 => load_first::<S, S::u32s>(simd, parts[r].start(source), parts[r].words as usize).to_bytes(),
            _ => read::<S, FORM>(simd, parts[r].start(source), 0),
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
    /// The reverse of `Load<HIGH_HALVES>`, for eight registers.
    StoreHighHalves |_, instruction, cursor, accumulator| {
        let target = cursor.locate(&instruction.operands[0]);
        each_register!(r => if r.is_multiple_of(2) {
            let halves: S::u16s = accumulator[r].bitcast();
            let (even, odd) = halves.deinterleave(accumulator[(r + 1) % N].bitcast::<S::u16s>());
            write::<S>(target, r / 2, if cfg!(target_endian = "little") { odd } else { even }.to_bytes());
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
