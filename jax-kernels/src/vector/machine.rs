//! Threaded code and the state that it runs in.
//!
//! Each instruction is a function that takes the accumulator, eight vector registers, as arguments
//! and ends by calling the next. An optimised build turns those calls into jumps. Rust does not
//! promise that, so the code returns to a driver after a bounded number of instructions.
//!
//! Scratch memory holds a table of pointers and loop counters, and then the slots. Every operand is
//! an offset from an entry of the table. Outer loops move the entries; the innermost loop only
//! counts in a register.

use super::nest::{Nest, Strides};
use super::target;
use crate::lanes::Isa;
use crate::level::Level;

/// The number of registers in the accumulator.
pub(super) const WIDE: usize = 8;
/// The number of them that is used for a few lanes.
pub(super) const NARROW: usize = 2;
/// The size of a slot, which holds an accumulator of any level.
pub(super) const SLOT_BYTES: usize = WIDE * 64;
/// The number of instructions that loops may run before they return to the driver, and the
/// longest run of instructions without such a return.
pub(super) const FUEL: usize = 96;

/// The table's entry that points at the slots. The first slot stages data for called functions.
pub(super) const SLOTS: usize = 0;
/// The table's entry that points at the constants.
pub(super) const CONSTANTS: usize = 1;
/// The table's entry for the first stream. Loop counters follow the last.
pub(super) const STREAMS: usize = 2;

/// The registers of the accumulator that an instruction works on.
pub(super) type Registers<S, const N: usize> = [<S as fearless_simd::Simd>::u8s; N];

/// A function of `count` lanes: `(target, source, stride in bytes, count)`.
pub(super) type Scalar = unsafe fn(*mut u8, *const u8, isize, usize);

/// An instruction's machine code, with its level's signature erased.
pub(super) type Code = unsafe fn();

/// Finds the code of one kind of instruction for a level and a number of registers.
pub(super) type Opcode = fn(Level, usize) -> Code;

/// What an instruction does, at any level.
pub(super) trait Handler {
    /// Runs `instruction`, and returns false to go back to the driver.
    ///
    /// # Safety
    ///
    /// The instruction was emitted for this handler, and the cursor is that of its program.
    unsafe fn run<S: Isa, const N: usize>(
        simd: S,
        instruction: &Instruction,
        cursor: &mut Cursor,
        accumulator: &mut Registers<S, N>,
    ) -> bool;
}

/// `table[entry] + offset + index * step`, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Address {
    pub entry: usize,
    pub offset: isize,
    pub step: isize,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    pub code: Code,
    pub operands: [Address; 3],
    /// A number of lanes or of trips.
    pub count: usize,
    /// A stride, or the length of a jump.
    pub distance: isize,
    pub scalar: Option<Scalar>,
}

/// The scalar registers of the machine.
pub(super) struct Cursor {
    pub next: *const Instruction,
    pub table: *mut *mut u8,
    /// The counter of the innermost loop; zero outside it.
    pub index: isize,
    pub fuel: isize,
}

impl Cursor {
    /// # Safety
    ///
    /// The address belongs to the program that this cursor runs.
    #[inline(always)]
    pub unsafe fn locate(&self, address: &Address) -> *mut u8 {
        // SAFETY: a program's table has every entry that its addresses name.
        let base = unsafe { *self.table.add(address.entry) };
        base.wrapping_offset(address.offset.wrapping_add(self.index.wrapping_mul(address.step)))
    }
}

/// Where the driver continues: the next instruction, or null at the end, and the loop counter.
#[repr(C)]
pub(super) struct Resume(pub *const Instruction, pub isize);

/// A pointer that a program needs: one for each way in which it walks a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stream {
    /// The buffer, or `None` for index terms, whose "pointer" is a number added to the index.
    pub buffer: Option<usize>,
    /// The step along each axis of the nest, in bytes or, for an index, in ones.
    pub strides: Strides,
}

/// A compiled [`Nest`].
#[derive(Debug)]
pub struct Program {
    pub(super) level: Level,
    pub(super) instructions: Vec<Instruction>,
    pub(super) constants: Vec<u64>,
    pub(super) streams: Vec<Stream>,
    pub(super) counters: usize,
    pub(super) slots: usize,
}

impl Program {
    /// Compiles a nest that has at least one point.
    ///
    /// # Panics
    ///
    /// If the processor lacks `level`, or a term's operation is not defined for its type.
    pub fn compile(nest: &Nest, level: Level) -> Self {
        assert!(level <= Level::widest(), "this processor lacks {level:?}");
        super::loops::compile(nest, level)
    }

    /// The pointers that [`run`](Self::run) takes, in order.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// The scratch memory that [`run`](Self::run) needs; a multiple of 64.
    pub fn scratch_bytes(&self) -> usize {
        self.table_bytes() + self.slots * SLOT_BYTES
    }

    fn table_bytes(&self) -> usize {
        ((STREAMS + self.streams.len() + self.counters) * size_of::<usize>()).next_multiple_of(64)
    }

    /// Runs the nest, without allocating.
    ///
    /// # Safety
    ///
    /// `scratch` is aligned to 64 and has `scratch_bytes` initialised bytes for this call alone.
    /// `pointers` gives the start of each stream's buffer. Every element that the nest reads, looks
    /// up or writes is valid for that, and no other thread writes it or reads what the nest writes.
    #[inline]
    pub unsafe fn run(&self, scratch: *mut u8, pointers: impl Iterator<Item = *mut u8>) {
        // SAFETY: the table is at the start of the scratch memory and has room for each stream.
        unsafe {
            for (stream, pointer) in pointers.enumerate() {
                *scratch.cast::<*mut u8>().add(STREAMS + stream) = pointer;
            }
            self.drive(scratch);
        }
    }

    /// # Safety
    ///
    /// As for `run`, which has written the streams into the table.
    unsafe fn drive(&self, scratch: *mut u8) {
        let table = scratch.cast::<*mut u8>();
        // SAFETY: `scratch_bytes` covers the table and the slots, and `compile` checked the level.
        unsafe {
            *table.add(SLOTS) = scratch.add(self.table_bytes());
            *table.add(CONSTANTS) = self.constants.as_ptr().cast_mut().cast();
            if self.counters > 0 {
                table.add(STREAMS + self.streams.len()).write_bytes(0, self.counters);
            }
            target::drive(self.level, self.instructions.as_ptr(), table);
        }
    }
}
