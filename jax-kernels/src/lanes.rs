//! Vector memory access for the kernels, and the choice of their instruction set.

use fearless_simd::{Simd, SimdBase};

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) use fearless_simd::Fallback as Baseline;
#[cfg(target_arch = "aarch64")]
pub(crate) use fearless_simd::Neon as Baseline;
#[cfg(target_arch = "x86_64")]
pub(crate) use fearless_simd::Sse2 as Baseline;

/// An instruction set that kernels are compiled for.
pub(crate) trait Isa: Simd {
    /// The number of vector registers.
    const REGISTERS: usize;

    /// # Safety
    /// The processor has this instruction set, as it does in a function that `for_isa!` chose.
    unsafe fn token() -> Self;
}

macro_rules! isa {
    ($token:ty, $registers:expr, $new:ident) => {
        impl Isa for $token {
            const REGISTERS: usize = $registers;

            #[inline(always)]
            unsafe fn token() -> Self {
                #[allow(unused_unsafe, reason = "the fallback's constructor is safe")]
                // SAFETY: the caller's promise.
                unsafe {
                    Self::$new()
                }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
isa!(fearless_simd::Avx512, 32, assume_supported);
#[cfg(target_arch = "x86_64")]
isa!(fearless_simd::Avx2, 16, assume_supported);
#[cfg(target_arch = "x86_64")]
isa!(Baseline, 16, assume_supported);
#[cfg(target_arch = "aarch64")]
isa!(Baseline, 32, assume_supported);
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
isa!(Baseline, 16, new);

/// Evaluates an expression with a type name bound to the instruction set in use.
/// A bad `JAX_SIMD` gives the baseline: it is for the caller of a kernel to report.
macro_rules! for_isa {
    ($isa:ident => $expression:expr) => {
        $crate::lanes::for_isa!($crate::Level::current(), $isa => $expression)
    };
    ($level:expr, $isa:ident => $expression:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            Ok($crate::Level::Avx512) => {
                type $isa = fearless_simd::Avx512;
                $expression
            }
            #[cfg(target_arch = "x86_64")]
            Ok($crate::Level::Avx2) => {
                type $isa = fearless_simd::Avx2;
                $expression
            }
            _ => {
                type $isa = $crate::lanes::Baseline;
                $expression
            }
        }
    };
}
pub(crate) use for_isa;

/// Runs a block compiled for an instruction set, with a name bound to its token. It needs what
/// [`Isa::token`] does.
macro_rules! vectorized {
    ($simd:pat = $isa:ty => $body:expr) => {{
        let token = <$isa as $crate::lanes::Isa>::token();
        fearless_simd::Simd::vectorize(
            token,
            #[inline(always)]
            move || {
                let $simd = token;
                $body
            },
        )
    }};
}
pub(crate) use vectorized;

/// # Safety
/// `from` has a whole vector to read, at any alignment.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, from: *const u8) -> V {
    // SAFETY: the caller's promise.
    V::load_array(simd, unsafe { from.cast::<V::Array>().read_unaligned() })
}

/// # Safety
/// `to` has room for a whole vector, at any alignment.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, V: SimdBase<S>>(vector: V, to: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { to.cast::<V::Array>().write_unaligned(vector.to_array()) }
}

/// Reads the first `count` lanes and clears the rest.
///
/// # Safety
/// `V` is a native vector of `S`, with lanes of 4 or 8 bytes unless `S` is the baseline, and
/// `from` has `count <= V::LEN` of them to read.
#[inline(always)]
pub(crate) unsafe fn load_first<S: Simd, V: SimdBase<S>>(
    simd: S,
    from: *const u8,
    count: usize,
) -> V {
    // SAFETY: only `count` lanes are touched, and a native vector's size shows the instruction set.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{_mm256_maskload_ps, _mm512_maskz_loadu_ps};
            use std::mem::transmute_copy;
            let words = count * (size_of::<V::Element>() / 4);
            match size_of::<V>() {
                64 => return transmute_copy(&_mm512_maskz_loadu_ps(bit_mask(words), from.cast())),
                32 => return transmute_copy(&_mm256_maskload_ps(from.cast(), word_mask(words))),
                _ => {}
            }
        }
        if count == V::LEN {
            return load(simd, from);
        }
        let mut vector = V::splat(simd, V::Element::default());
        for lane in 0..V::LEN - 1 {
            if lane < count {
                vector[lane] = from.cast::<V::Element>().add(lane).read_unaligned();
            }
        }
        vector
    }
}

/// Writes the first `count` lanes.
///
/// # Safety
/// As for [`load_first`], with room at `to`.
#[inline(always)]
pub(crate) unsafe fn store_first<S: Simd, V: SimdBase<S>>(vector: V, to: *mut u8, count: usize) {
    // SAFETY: only `count` lanes are touched, and a native vector's size shows the instruction set.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if size_of::<V>() == 64 {
            let mask = bit_mask(count * (size_of::<V::Element>() / 4));
            let vector = std::mem::transmute_copy(&vector);
            return std::arch::x86_64::_mm512_mask_storeu_ps(to.cast(), mask, vector);
        }
        // AVX2's masked store is slower than this on many processors.
        if count == V::LEN {
            return store(vector, to);
        }
        for lane in 0..V::LEN - 1 {
            if lane < count {
                to.cast::<V::Element>().add(lane).write_unaligned(vector[lane]);
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn bit_mask(words: usize) -> u16 {
    ((1u32 << words) - 1) as u16
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn word_mask(words: usize) -> std::arch::x86_64::__m256i {
    static WINDOW: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];
    // SAFETY: the eight words start at one of the first nine.
    unsafe {
        WINDOW.as_ptr().add(8 - words.min(8)).cast::<std::arch::x86_64::__m256i>().read_unaligned()
    }
}

/// What a thread reads in the time that main memory takes to answer.
pub(crate) const LOOKAHEAD_BYTES: usize = 8 << 10;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
