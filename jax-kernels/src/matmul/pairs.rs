//! `BF16` operands, which AVX-512 multiplies two steps of a sum at a time, into `F32` results.
//!
//! The two steps share a 32-bit lane, so the tiles are those of `F32`. The instruction takes
//! subnormal operands and sums for zero.

use std::sync::LazyLock;

use crate::lanes::{Isa, for_isa, vectorized};
use crate::plane::{Plane, PlaneKernel};
use crate::strided::Axis;

/// Whether the instruction is there and allowed, on a processor where it is known to pay.
pub(super) fn are_fast() -> bool {
    static ARE_FAST: LazyLock<bool> = LazyLock::new(|| {
        cfg_select! {
            target_arch = "x86_64" => {
                crate::Level::current() == Ok(crate::Level::Avx512)
                    && is_x86_feature_detected!("avx512bf16")
                    && std::arch::x86_64::__cpuid(0).ecx.to_le_bytes() == *b"cAMD"
            }
            _ => false,
        }
    });
    *ARE_FAST
}

/// Its kernels may run only with AVX-512, and if pairs [`are_fast`].
#[cfg(target_arch = "x86_64")]
pub(super) struct Pair;

#[cfg(target_arch = "x86_64")]
impl super::factor::Factor for Pair {
    type Lane = f32;
    type Vector<S: Isa> = S::f32s;

    const ROWS: usize = super::kernels::ROWS;
    const STEPS: usize = 2;

    #[inline(always)]
    fn mul_add<S: Isa>(a: S::f32s, b: S::f32s, sum: S::f32s) -> S::f32s {
        use std::arch::x86_64::__m512;
        use std::mem::transmute_copy;

        // The intrinsic needs a feature that the kernels lack, so it would not be inlined.
        #[inline]
        #[target_feature(enable = "avx512f")]
        unsafe fn instruction(a: __m512, b: __m512, mut sum: __m512) -> __m512 {
            // SAFETY: the caller's processor has the instruction, which changes only `sum`.
            unsafe {
                std::arch::asm!(
                    "vdpbf16ps {}, {}, {}", inout(zmm_reg) sum, in(zmm_reg) a, in(zmm_reg) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sum
        }
        // SAFETY: pairs are fast, so the processor has the instruction and vectors of that size.
        unsafe {
            let sum = instruction(transmute_copy(&a), transmute_copy(&b), transmute_copy(&sum));
            transmute_copy(&sum)
        }
    }
}

/// Copies each two rows of a plane into one row of pairs. An odd last row is paired with zeros.
pub(super) fn packing_kernel() -> PlaneKernel {
    for_isa!(S => interleave::<S>)
}

unsafe fn interleave<S: Isa>(plane: &Plane, from: *const u8, to: *mut u8) {
    let Plane { rows, columns, .. } = *plane;
    // Rows that are neighbours in the source are pairs already.
    let ready = if rows.strides[0] == 2 { rows.length / 2 } else { 0 };
    let pairs = Axis { length: ready, strides: rows.advance([0; 2], 2) };
    let whole = Plane { size: 4, rows: pairs, columns };
    // SAFETY: `for_isa!` chose `S`. Every element read is in the caller's plane, whose destination
    // has room for an even number of rows.
    unsafe {
        if ready != 0 {
            whole.kernel()(&whole, from, to);
        }
        vectorized!(_ = S => for row in (2 * ready..rows.length).step_by(2) {
            let [source, destination] = rows.advance([0; 2], row);
            let (from, to) = (from.offset(source), to.offset(destination).cast::<u32>());
            let read = |offset| u32::from(from.offset(offset).cast::<u16>().read());
            let copy = |stride: isize, has_second: bool| {
                for column in 0..columns.length as isize {
                    let second = if has_second { read(column * stride + rows.strides[0]) } else { 0 };
                    to.offset(column).write(read(column * stride) | second << 16);
                }
            };
            // With constants the compiler vectorises the usual case.
            match (columns.strides[0], row + 1 < rows.length) {
                (2, true) => copy(2, true),
                (stride, has_second) => copy(stride, has_second),
            }
        })
    }
}
