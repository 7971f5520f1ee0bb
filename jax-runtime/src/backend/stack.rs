//! Runs deeply recursive work on a thread that has room for it.

use std::{panic, thread};

use crate::config;
use crate::error::{Result, catch, error};

/// Back ends recurse into bodies with large frames, so a graph of this depth may need a thread.
pub(crate) fn with_stack_for<T: Send>(
    depth: usize,
    compile: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    const SHALLOW: usize = 16;
    const BYTES_PER_LEVEL: usize = 256 << 10;
    if depth <= SHALLOW { compile() } else { with_stack_of(depth * BYTES_PER_LEVEL, compile) }
}

/// Runs `compile` on a new thread, with this one's settings. Only the pages that it touches are used.
pub(super) fn with_stack_of<T: Send>(
    bytes: usize,
    compile: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let job = config::with_these_settings(|| catch(compile).flatten());
    thread::scope(|scope| {
        let worker = thread::Builder::new().name("jax-compile".into()).stack_size(bytes);
        let worker = worker
            .spawn_scoped(scope, job)
            .map_err(|cause| error!(OutOfMemory, "cannot start a thread to compile on: {cause}"))?;
        worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::FULL_PRECISION;
    use crate::error::raise;

    #[test]
    fn depth_changes_neither_settings_nor_errors() {
        for depth in [0, 100] {
            let read = || with_stack_for(depth, || Ok(FULL_PRECISION.get())).unwrap();
            assert_eq!([true, false].map(|on| FULL_PRECISION.with(on, read)), [true, false]);
            let fail = || with_stack_for::<()>(depth, || raise(error!(Type, "too large")));
            assert_eq!(catch(fail).flatten().unwrap_err().message(), "too large");
        }
    }
}
