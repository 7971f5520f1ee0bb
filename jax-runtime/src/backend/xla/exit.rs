//! Makes Linux [wait for the plugins](drain) before `exit` runs any handler.
//!
//! No handler of our own can do that: they run last to first, and a plugin adds its static
//! destructors while it loads, while it compiles, and as late as a kernel's first use.

use rustix::process::getpid;
use rustix::thread::gettid;

use super::in_flight::drain;

/// The exiting thread's thread-local destructors come first. The main thread may never use a
/// device, so the loader gives it one.
#[used]
// SAFETY: the section holds pointers to C functions, and this one only touches a thread-local.
#[unsafe(link_section = ".init_array")]
static WATCH_MAIN_THREAD: extern "C" fn() = {
    struct Watch;
    impl Drop for Watch {
        fn drop(&mut self) {
            // Any thread can load a shared library, and its end is not that of the process.
            if gettid() == getpid() {
                drain();
            }
        }
    }
    thread_local!(static WATCH: Watch = const { Watch });
    extern "C" fn watch() {
        WATCH.with(|_| ());
    }
    watch
};

/// Other threads cannot be watched, so the linker is given an `exit` that waits first. It is hidden,
/// so that only this binary's own calls reach it, and weak, so that it yields to any other definition.
/// A static executable has no second `exit` to go on to, and loads no plugin.
#[cfg(all(target_env = "gnu", not(target_feature = "crt-static")))]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod other_threads {
    use std::ffi::c_int;

    use libloading::os::unix::Library;

    std::arch::global_asm!(
        ".ifndef exit",
        ".weak exit",
        ".hidden exit",
        "exit:",
        #[cfg(target_arch = "x86_64")]
        "jmp {}",
        #[cfg(target_arch = "aarch64")]
        "b {}",
        ".endif",
        sym exit_when_idle,
    );

    /// Nothing refers to `exit` before the standard library does, which is too late for GNU `ld`.
    #[used]
    static LINKED: extern "C" fn(c_int) -> ! = exit_when_idle;

    extern "C" fn exit_when_idle(status: c_int) -> ! {
        super::drain();
        let process = Library::this();
        // SAFETY: the loader sees only the C library's `exit`, which has this signature.
        let exit = unsafe { process.get::<extern "C" fn(c_int) -> !>("exit") };
        exit.expect("the C library has `exit`")(status)
    }
}
