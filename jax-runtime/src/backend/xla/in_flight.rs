//! Holds back the exit of the process until the plugins are idle.
//!
//! `exit` runs a plugin's static destructors while its threads go on, and those then crash.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use super::host_call;
use crate::error::Result;

static COUNT: AtomicUsize = AtomicUsize::new(0);
static EXITING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_EXITING_THREAD: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Work that a plugin is doing, for as long as this lives.
pub(super) struct InFlight(());

impl InFlight {
    /// Does not return once another thread is ending the process.
    pub fn begin() -> Result<Self> {
        host_call::ensure_outside_kernel()?;
        COUNT.fetch_add(1, SeqCst);
        let work = Self(());
        if EXITING.load(SeqCst) && !IS_EXITING_THREAD.get() {
            drop(work);
            loop {
                thread::park();
            }
        }
        Ok(work)
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        COUNT.fetch_sub(1, SeqCst);
    }
}

/// Exit handlers run last to first, so this must follow the plugin's own set-up.
pub(super) fn wait_at_exit() {
    atexit(drain);
}

extern "C" fn drain() {
    IS_EXITING_THREAD.set(true);
    EXITING.store(true, SeqCst);
    // A kernel that exits is itself the work that would be waited for.
    while COUNT.load(SeqCst) > 0 && host_call::ensure_outside_kernel().is_ok() {
        thread::sleep(Duration::from_millis(1));
    }
}
