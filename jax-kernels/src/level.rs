//! The choice of instruction set, made once per process.

use std::sync::LazyLock;

/// An instruction set that kernels are compiled for, from the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// What every processor of the architecture has: SSE2, NEON, or plain Rust.
    Portable,
    /// AVX2 with fused multiply-add.
    Avx2,
    /// AVX-512, as on Ice Lake and Zen 4.
    Avx512,
}

impl Level {
    /// The levels that this processor can run, the narrowest first.
    pub fn supported() -> impl Iterator<Item = Self> {
        let levels = [Self::Portable, Self::Avx2, Self::Avx512];
        levels.into_iter().filter(|&level| level <= Self::widest())
    }

    /// The widest level that this processor can run and the variable `JAX_SIMD` allows.
    ///
    /// # Errors
    ///
    /// If `JAX_SIMD` names no level.
    pub fn current() -> Result<Self, &'static str> {
        static CURRENT: LazyLock<Result<Level, String>> = LazyLock::new(|| {
            let setting = std::env::var_os("JAX_SIMD").unwrap_or_default();
            match setting.to_str() {
                Some("" | "avx512") => Ok(Level::widest()),
                Some("avx2") => Ok(Level::widest().min(Level::Avx2)),
                Some("portable") => Ok(Level::Portable),
                _ => Err(format!("JAX_SIMD must be avx512, avx2 or portable, got {setting:?}")),
            }
        });
        CURRENT.as_ref().copied().map_err(String::as_str)
    }

    pub(crate) fn widest() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            let detected = fearless_simd::Level::new();
            if detected.as_avx512().is_some() {
                return Self::Avx512;
            } else if detected.as_avx2().is_some() {
                return Self::Avx2;
            }
        }
        Self::Portable
    }

    /// The size of a vector register.
    pub(crate) const fn vector_bytes(self) -> usize {
        match self {
            Self::Portable => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }
}
