//! The suite's allocator: the system's, with a count of each thread's calls.

#![allow(unsafe_code, reason = "an allocator's interface is unsafe")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Runs `body`, and counts how often this thread allocates, resizes or frees memory meanwhile.
pub fn count<T>(body: impl FnOnce() -> T) -> (usize, T) {
    let before = CALLS.get();
    let result = body();
    (CALLS.get() - before, result)
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

macro_rules! forward {
    ($($method:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        unsafe fn $method(&self, $($argument: $ty),*) $(-> $result)? {
            CALLS.set(CALLS.get() + 1);
            // SAFETY: the caller's promise.
            unsafe { System.$method($($argument),*) }
        }
    )*};
}

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    forward! {
        alloc(layout: Layout) -> *mut u8;
        alloc_zeroed(layout: Layout) -> *mut u8;
        realloc(start: *mut u8, layout: Layout, size: usize) -> *mut u8;
        dealloc(start: *mut u8, layout: Layout);
    }
}

#[test]
fn an_allocation_and_its_release_are_counted() {
    assert_eq!(count(|| drop(std::hint::black_box(Box::new(1)))).0, 2);
}
