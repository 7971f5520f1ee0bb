//! Loops, jumps, and calls that leave the threaded code.

use fearless_simd::prelude::*;

use crate::lanes::Isa;
use crate::vector::machine::{CONSTANTS, Cursor, Handler, Instruction, Registers, STREAMS};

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
    /// Jumps over `count` instructions unless some lane of the mask in the accumulator is `SIDE`.
    Skip<; LANE_BYTES, SIDE> |simd, instruction, cursor, accumulator| {
        let mut taken = S::u64s::splat(simd, 0);
        each_register!(r => {
            let mask: S::u64s = accumulator[r].bitcast();
            taken |= if SIDE == 1 { mask } else { !mask };
        });
        // The high half of a 64-bit lane may be arbitrary.
        let valid = if LANE_BYTES == 8 { u32::MAX.into() } else { u64::MAX };
        if (taken & valid).simd_eq(0).all_true() {
            cursor.next = cursor.next.add(instruction.count);
        }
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
