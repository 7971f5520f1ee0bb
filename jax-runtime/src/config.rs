//! Settings. Each comes from the environment or from code, for the process or for one thread's scope.
//!
//! ```
//! use jax::{DType, array, config};
//!
//! assert_eq!(array![1.0].dtype(), DType::F32);
//! assert_eq!(config::X64.with(true, || array![1.0].dtype()), DType::F64);
//! ```

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{LazyLock, PoisonError, RwLock};

use crate::error::{Result, error, raise};

/// `JAX_ENABLE_X64=1`: new arrays default to 64 bits.
pub const X64: Setting = Setting::switch(0, "JAX_ENABLE_X64");

/// `JAX_EXPLICIT_X64_DTYPES=warn`: unless [`X64`] is on, 64-bit data and dtypes that are asked for
/// become 32-bit with a warning, as in JAX. The default, `allow`, keeps them.
pub const NARROW_X64: Setting =
    Setting { bit: 1 << 1, variable: "JAX_EXPLICIT_X64_DTYPES", on: &["warn"], off: &["allow"] };

/// `JAX_DISABLE_JIT=1`: `#[jit]` functions run eagerly, one operation at a time.
pub const DISABLE_JIT: Setting = Setting::switch(2, "JAX_DISABLE_JIT");

/// `JAX_LOG_COMPILES=1`: each compilation of a `#[jit]` function is logged, with what changed.
pub const LOG_COMPILES: Setting = Setting::switch(3, "JAX_LOG_COMPILES");

/// `JAX_DEBUG_NANS=1`: a program fails at the first operation that makes a NaN out of operands that
/// had none, and names its line. Programs are slower, and each call waits for its result.
pub const DEBUG_NANS: Setting = Setting::switch(4, "JAX_DEBUG_NANS");

/// `JAX_DEFAULT_MATMUL_PRECISION=highest`: a GPU or TPU multiplies `float32` matrices with all their
/// digits. By `default` it rounds the operands to 10 or 7 bits, as in JAX, except in a program that
/// factorises a matrix. A CPU never rounds them.
pub const FULL_PRECISION: Setting = Setting {
    bit: 1 << 5,
    variable: "JAX_DEFAULT_MATMUL_PRECISION",
    on: &["highest", "float32"],
    off: &["default", "bfloat16", "high", "tensorfloat32"],
};

const ALL: [Setting; 6] = [X64, NARROW_X64, DISABLE_JIT, LOG_COMPILES, DEBUG_NANS, FULL_PRECISION];

/// A switch, off by default.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    bit: u32,
    variable: &'static str,
    on: &'static [&'static str],
    off: &'static [&'static str],
}

static PROCESS: LazyLock<Result<AtomicU32>> = LazyLock::new(|| {
    ALL.iter()
        .try_fold(0, |bits, setting| Ok(bits | setting.read_environment()?))
        .map(AtomicU32::new)
});

thread_local! {
    /// The settings that this thread overrides, and their values.
    static OVERRIDES: Cell<(u32, u32)> = const { Cell::new((0, 0)) };
}

fn process() -> &'static AtomicU32 {
    PROCESS.as_ref().unwrap_or_else(|error| raise(error.clone()))
}

fn current() -> u32 {
    let (overridden, values) = OVERRIDES.get();
    process().load(Relaxed) & !overridden | values
}

/// The settings that can change a trace, for the keys of caches.
pub(crate) fn fingerprint() -> u32 {
    current() & !LOG_COMPILES.bit
}

/// Those settings, each as the environment would give it.
pub(crate) fn described() -> Vec<String> {
    let describe = |Setting { bit, variable, on, off }| {
        format!("{variable}={}", if fingerprint() & bit == 0 { off[0] } else { on[0] })
    };
    ALL.map(describe).into()
}

/// Makes `body` see this thread's settings, on whichever thread it runs.
pub(crate) fn with_these_settings<T>(body: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let overrides = OVERRIDES.get();
    move || crate::scoped::with(&OVERRIDES, overrides, body)
}

impl Setting {
    const fn switch(index: u32, variable: &'static str) -> Self {
        Self {
            bit: 1 << index,
            variable,
            on: &["1", "true", "yes", "on"],
            off: &["0", "false", "no", "off"],
        }
    }

    fn read_environment(&self) -> Result<u32> {
        let text = std::env::var_os(self.variable).unwrap_or_default();
        let text = text.to_string_lossy().trim().to_lowercase();
        match text.as_str() {
            word if self.on.contains(&word) => Ok(self.bit),
            word if word.is_empty() || self.off.contains(&word) => Ok(0),
            word => {
                let (variable, on, off) = (self.variable, self.on[0], self.off[0]);
                Err(error!(Device, "{variable} must be `{on}` or `{off}`, got `{word}`"))
            }
        }
    }

    /// The value in force on this thread.
    ///
    /// # Panics
    ///
    /// If the environment gives any setting a value that it cannot have.
    pub fn get(self) -> bool {
        current() & self.bit != 0
    }

    /// Sets the value for the whole process.
    pub fn set(self, on: bool) {
        if on {
            process().fetch_or(self.bit, Relaxed)
        } else {
            process().fetch_and(!self.bit, Relaxed)
        };
    }

    /// Runs `body` with the value set on this thread only.
    pub fn with<T>(self, on: bool, body: impl FnOnce() -> T) -> T {
        let (overridden, values) = OVERRIDES.get();
        let values = if on { values | self.bit } else { values & !self.bit };
        crate::scoped::with(&OVERRIDES, (overridden | self.bit, values), body)
    }
}

static COMPILATION_CACHE_DIR: LazyLock<RwLock<Option<PathBuf>>> = LazyLock::new(|| {
    RwLock::new(std::env::var_os("JAX_COMPILATION_CACHE_DIR").and_then(local_folder))
});

/// `JAX_COMPILATION_CACHE_DIR`: the folder where programs that XLA has compiled are kept for later
/// processes. By default there is none.
pub fn compilation_cache_dir() -> Option<PathBuf> {
    COMPILATION_CACHE_DIR.read().unwrap_or_else(PoisonError::into_inner).clone()
}

/// Sets [`compilation_cache_dir`] for the whole process. The folder is made when it is first needed.
pub fn set_compilation_cache_dir(folder: Option<PathBuf>) {
    *COMPILATION_CACHE_DIR.write().unwrap_or_else(PoisonError::into_inner) =
        folder.and_then(local_folder);
}

/// `None` for an empty path, and for the buckets that Python JAX takes in the same variable.
fn local_folder(path: impl AsRef<Path>) -> Option<PathBuf> {
    let path = path.as_ref();
    if path.to_string_lossy().contains("://") {
        warn(format_args!("the compilation cache is off: {} is not a folder", path.display()));
        return None;
    }
    // Only a shell expands this, and variables are set in other ways too.
    let in_home =
        path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    std::path::absolute(in_home.as_deref().unwrap_or(path)).ok()
}

/// The number of threads that share the embedded engine's work, the caller's included.
///
/// Until [`set_threads`] is called it is `JAX_NUM_THREADS`, or else the number of processors.
pub fn threads() -> usize {
    jax_kernels::pool::threads()
}

/// Sets the number of the embedded engine's threads, the caller's included, to between 1 and 1,024.
/// With 1 it starts no thread, and ends those that it has. An XLA plugin has threads of its own.
///
/// Call this at start-up: a program never uses more threads than there were when it was compiled.
///
/// ```
/// jax::config::set_threads(1);
/// assert_eq!(jax::config::threads(), 1);
/// ```
pub fn set_threads(threads: usize) {
    jax_kernels::pool::set_threads(threads);
}

/// Sends a warning to the application's logger, or to standard error if it has none.
pub(crate) fn warn(message: std::fmt::Arguments<'_>) {
    if log::max_level() == log::LevelFilter::Off {
        eprintln!("jax: {message}");
    } else {
        log::warn!(target: "jax", "{message}");
    }
}
