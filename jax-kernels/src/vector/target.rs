//! How each instruction set passes the accumulator from one instruction to the next.

use std::mem::{transmute, transmute_copy};

use super::machine::{Code, Cursor, FUEL, Handler, Instruction, NARROW, Resume, WIDE};
use crate::level::Level;

/// Defines a module with the code of every instruction, and the driver, for one instruction set.
macro_rules! calling_convention {
    ($module:ident, $simd:expr, $register:ty, $abi:literal $(, $features:literal)?) => {
        #[allow(improper_ctypes_definitions, reason = "only Rust calls these functions")]
        mod $module {
            use super::*;

            type R = $register;
            type Step = unsafe extern $abi fn(
                *const Instruction, *mut *mut u8, isize, isize, R, R, R, R, R, R, R, R,
            ) -> Resume;

            $(#[target_feature(enable = $features)])?
            unsafe extern $abi fn step<H: Handler, const N: usize>(
                at: *const Instruction, table: *mut *mut u8, index: isize, fuel: isize,
                r0: R, r1: R, r2: R, r3: R, r4: R, r5: R, r6: R, r7: R,
            ) -> Resume {
                let mut cursor = Cursor { next: at.wrapping_add(1), table, index, fuel };
                let mut r = [r0, r1, r2, r3, r4, r5, r6, r7];
                // SAFETY: a program holds only code of its own level, each with the instruction
                // that was emitted for it, and ends with one that returns false.
                unsafe {
                    if !apply::<H, N>(&*at, &mut cursor, &mut r) {
                        return Resume(cursor.next, cursor.index);
                    }
                    transmute::<Code, Step>((*cursor.next).code)(
                        cursor.next, table, cursor.index, cursor.fuel,
                        r[0], r[1], r[2], r[3], r[4], r[5], r[6], r[7],
                    )
                }
            }

            /// An unoptimised build does not inline this, and so frees its large frame before it
            /// calls the next instruction.
            #[inline]
            $(#[target_feature(enable = $features)])?
            unsafe fn apply<H: Handler, const N: usize>(
                instruction: &Instruction, cursor: &mut Cursor, registers: &mut [R; WIDE],
            ) -> bool {
                // SAFETY: a register has the layout of a vector of bytes, and `N <= WIDE`.
                unsafe {
                    let mut accumulator = transmute_copy(registers);
                    let proceed = H::run::<_, N>($simd, instruction, cursor, &mut accumulator);
                    std::ptr::write_unaligned(registers.as_mut_ptr().cast(), accumulator);
                    proceed
                }
            }

            pub fn code<H: Handler, const N: usize>() -> Code {
                // SAFETY: it is only called after being turned back into a `Step`.
                unsafe { transmute::<Step, Code>(step::<H, N>) }
            }

            $(#[target_feature(enable = $features)])?
            pub unsafe fn drive(first: *const Instruction, table: *mut *mut u8) {
                let mut resume = Resume(first, 0);
                while let Resume(at, index) = resume && !at.is_null() {
                    // SAFETY: as in `step`; no value lives in the accumulator across a return.
                    resume = unsafe {
                        let z = std::mem::zeroed();
                        let step = transmute::<Code, Step>((*at).code);
                        step(at, table, index, FUEL as isize, z, z, z, z, z, z, z, z)
                    };
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
use {fearless_simd::x86::*, std::arch::x86_64::*};

// The System V convention passes eight vectors in registers, on Windows too. The lists of features
// are those of `fearless_simd`, whose functions are inlined only where all of them are enabled.
#[cfg(target_arch = "x86_64")]
calling_convention!(portable, Sse2::assume_supported(), __m128i, "sysv64");
#[cfg(target_arch = "x86_64")]
calling_convention!(
    avx2,
    Avx2::assume_supported(),
    __m256i,
    "sysv64",
    "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave"
);
#[cfg(target_arch = "x86_64")]
calling_convention!(
    avx512,
    Avx512::assume_supported(),
    __m512i,
    "sysv64",
    "adx,aes,avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,avx512ifma,avx512vbmi,avx512vbmi2,\
     avx512vl,avx512vnni,avx512vpopcntdq,bmi1,bmi2,cmpxchg16b,fma,fxsr,gfni,lzcnt,movbe,\
     pclmulqdq,popcnt,rdrand,rdseed,sha,vaes,vpclmulqdq,xsave,xsavec,xsaveopt,xsaves"
);
#[cfg(target_arch = "aarch64")]
calling_convention!(
    portable,
    fearless_simd::Neon::assume_supported(),
    std::arch::aarch64::uint8x16_t,
    "C"
);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
calling_convention!(portable, fearless_simd::Fallback::new(), [u32; 4], "C");

/// The opcode of a handler that works on the accumulator.
pub(super) fn opcode<H: Handler>(level: Level, registers: usize) -> Code {
    match registers {
        NARROW => fixed_opcode::<H, NARROW>(level, registers),
        _ => fixed_opcode::<H, WIDE>(level, registers),
    }
}

/// The opcode of a handler that needs `N` registers, however many are in use.
pub(super) fn fixed_opcode<H: Handler, const N: usize>(level: Level, _: usize) -> Code {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => avx512::code::<H, N>(),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => avx2::code::<H, N>(),
        _ => portable::code::<H, N>(),
    }
}

/// Runs a program to its end.
///
/// # Safety
///
/// The processor has `level`, the program is of that level, and its table is filled in.
#[inline]
pub(super) unsafe fn drive(level: Level, first: *const Instruction, table: *mut *mut u8) {
    // SAFETY: guaranteed by the caller.
    unsafe {
        match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => avx512::drive(first, table),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => avx2::drive(first, table),
            _ => portable::drive(first, table),
        }
    }
}
