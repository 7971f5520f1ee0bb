//! The suite's allocator: the system's, with a count of each thread's calls and bytes.

#![allow(unsafe_code, reason = "an allocator's interface is unsafe")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<usize> = const { Cell::new(0) };
    /// The bytes that this thread has allocated less those it has freed, now and at most.
    static BYTES: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
}

/// Runs `body`, and counts how often this thread allocates, resizes or frees memory meanwhile.
pub fn count<T>(body: impl FnOnce() -> T) -> (usize, T) {
    let before = CALLS.get();
    let result = body();
    (CALLS.get() - before, result)
}

/// Runs `body`, and gives the most memory that this thread adds to what it holds meanwhile.
pub fn peak_bytes<T>(body: impl FnOnce() -> T) -> (usize, T) {
    BYTES.set([0; 2]);
    let result = body();
    (BYTES.get()[1] as usize, result)
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

macro_rules! forward {
    ($($method:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?, $growth:expr;)*) => {$(
        unsafe fn $method(&self, $($argument: $ty),*) $(-> $result)? {
            CALLS.set(CALLS.get() + 1);
            let [held, peak] = BYTES.get();
            BYTES.set([held + $growth, peak.max(held + $growth)]);
            // SAFETY: the caller's promise.
            unsafe { System.$method($($argument),*) }
        }
    )*};
}

// SAFETY: every call goes to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    forward! {
        alloc(layout: Layout) -> *mut u8, layout.size() as isize;
        alloc_zeroed(layout: Layout) -> *mut u8, layout.size() as isize;
        realloc(start: *mut u8, layout: Layout, size: usize) -> *mut u8, size as isize - layout.size() as isize;
        dealloc(start: *mut u8, layout: Layout), -(layout.size() as isize);
    }
}

#[test]
fn an_allocation_and_its_release_are_counted() {
    assert_eq!(count(|| drop(std::hint::black_box(Box::new(1)))).0, 2);
    assert_eq!(peak_bytes(|| drop(std::hint::black_box(Box::new(1u64)))).0, 8);
}
