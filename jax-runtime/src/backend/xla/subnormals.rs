//! XLA's threads treat subnormal floats as zero. Rust code assumes that they are kept, and a library
//! that scales by the smallest floats to avoid overflow goes wrong on ordinary input without them.

/// Runs `body`, which must not unwind, with subnormals kept.
pub(super) fn kept_during<T>(body: impl FnOnce() -> T) -> T {
    let outer = mode::read();
    mode::write(outer & !mode::FLUSH);
    let result = body();
    mode::write(outer);
    result
}

#[cfg(target_arch = "x86_64")]
mod mode {
    /// The flush-to-zero and denormals-are-zero bits of MXCSR.
    pub const FLUSH: u32 = 1 << 15 | 1 << 6;

    pub fn read() -> u32 {
        let mut bits = 0;
        // SAFETY: it writes only the four bytes of `bits`.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut bits) };
        bits
    }

    pub fn write(bits: u32) {
        // SAFETY: the mode is the thread's own, or that with Rust's treatment of subnormals.
        unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &raw const bits) };
    }
}

#[cfg(target_arch = "aarch64")]
mod mode {
    /// The flush-to-zero bit of FPCR.
    pub const FLUSH: u64 = 1 << 24;

    pub fn read() -> u64 {
        let bits;
        // SAFETY: it only reads a register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) bits) };
        bits
    }

    pub fn write(bits: u64) {
        // SAFETY: the mode is the thread's own, or that with Rust's treatment of subnormals.
        unsafe { std::arch::asm!("msr fpcr, {}", in(reg) bits) };
    }
}

/// XLA flushes nothing on other processors.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod mode {
    pub const FLUSH: u32 = 0;

    pub fn read() -> u32 {
        0
    }

    pub fn write(_: u32) {}
}
