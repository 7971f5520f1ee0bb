//! Holds back the exit of the process until the plugins are idle.
//!
//! `exit` runs a plugin's static destructors while its threads go on, and those then crash. On Linux,
//! `exit.rs` waits before them. For the exits that it cannot see, such as one from C code on another
//! thread, each thread waits at its end for what it started, and an exit handler waits for the rest.
//! That is renewed after each program's first run, to come before the destructors that it added.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Arc;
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
    static STARTER: Starter = Starter(Arc::new(()));
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> c_int;
}

/// Work that a plugin is doing, for as long as this lives.
pub(super) struct InFlight {
    _starter: Option<Arc<()>>,
    renews_handler: bool,
}

impl InFlight {
    /// Does not return once another thread is ending the process.
    pub fn begin() -> Result<Self> {
        host_call::ensure_outside_kernel()?;
        COUNT.fetch_add(1, SeqCst);
        let starter = STARTER.try_with(|starter| starter.0.clone()).ok();
        let work = Self { _starter: starter, renews_handler: false };
        if EXITING.load(SeqCst) && !IS_EXITING_THREAD.get() {
            drop(work);
            loop {
                thread::park();
            }
        }
        Ok(work)
    }

    /// Says whether this is a program's first run, during which the plugin may add destructors.
    pub fn first_run(mut self, is_first: bool) -> Self {
        self.renews_handler = is_first;
        self
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        if self.renews_handler {
            wait_at_exit();
        }
        COUNT.fetch_sub(1, SeqCst);
    }
}

/// A thread that has started work. Each piece that is still in flight holds a share.
struct Starter(Arc<()>);

impl Drop for Starter {
    fn drop(&mut self) {
        wait_while(|| Arc::strong_count(&self.0) > 1);
    }
}

/// Makes `exit` wait before it runs any destructor that exists by now.
pub(super) fn wait_at_exit() {
    atexit(drain);
}

/// Waits for all work, and lets no other thread begin more.
pub(super) extern "C" fn drain() {
    IS_EXITING_THREAD.set(true);
    EXITING.store(true, SeqCst);
    wait_while(|| COUNT.load(SeqCst) > 0);
}

fn wait_while(is_busy: impl Fn() -> bool) {
    // A kernel that exits is itself the work that would be waited for.
    while is_busy() && host_call::ensure_outside_kernel().is_ok() {
        thread::sleep(Duration::from_micros(100));
    }
}
