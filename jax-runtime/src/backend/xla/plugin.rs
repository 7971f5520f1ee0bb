//! A loaded plugin: its function table, its errors and its events.
//!
//! A plugin is never unloaded, since it runs threads of its own.

use std::error::Error as _;
use std::ffi::{c_int, c_void};
use std::path::Path;
use std::{env, fs, iter, mem, slice};

use libloading::Library;

use super::sys::{self, Arguments, Handle};
use crate::error::{Result, error};
use crate::{Error, ErrorKind};

#[derive(Clone, Copy)]
pub(super) struct Plugin(*const sys::Api);

// SAFETY: the table never changes, and PJRT's functions may be called from any thread.
unsafe impl Send for Plugin {}
// SAFETY: as above.
unsafe impl Sync for Plugin {}

/// A pointer to an object of a plugin.
#[derive(Clone, Copy)]
pub(super) struct Object(pub Handle);

// SAFETY: PJRT's objects may be used from any thread, and from several at once.
unsafe impl Send for Object {}
// SAFETY: as above.
unsafe impl Sync for Object {}

impl Plugin {
    pub fn load(path: &Path) -> Result<Self> {
        // The loader would look for a bare name in other folders, and has vague words for no file.
        let path = path.canonicalize().map_err(|cause| error!(Device, "{cause}"))?;
        silence_information();
        // SAFETY: whoever names a library as a plugin trusts its code.
        let library = unsafe { Library::new(&path) }
            .map_err(|failure| error!(Device, "{}", failure.source().unwrap_or(&failure)))?;
        // SAFETY: this is the entry point's signature in every version of PJRT.
        let entry =
            unsafe { library.get::<unsafe extern "C" fn() -> *const sys::Api>("GetPjrtApi") };
        let entry = *entry.map_err(|_| error!(Device, "the library exports no GetPjrtApi"))?;
        mem::forget(library);
        // SAFETY: the entry point returns a static table, which begins alike in every version.
        let api = unsafe { entry().as_ref() };
        let api = api.ok_or_else(|| error!(Device, "GetPjrtApi returned no functions"))?;

        let sys::Version { major_version: major, minor_version: minor, .. } = api.pjrt_api_version;
        if major != sys::MAJOR_VERSION || minor < sys::OLDEST_MINOR_VERSION {
            let (needed, oldest) = (sys::MAJOR_VERSION, sys::OLDEST_MINOR_VERSION);
            return Err(error!(
                Device,
                "it has PJRT API {major}.{minor}, and {needed}.{oldest} or a later {needed}.x is needed"
            ));
        }
        // SAFETY: as above. This pointer, unlike `api`, reaches the functions after the header.
        let plugin = Self(unsafe { entry() });
        // SAFETY: there are no arguments.
        unsafe { plugin.call(sys::PluginInitialize::default()) }?;
        Ok(plugin)
    }

    pub fn minor_version(self) -> c_int {
        // SAFETY: the table is static.
        unsafe { (*self.0).pjrt_api_version.minor_version }
    }

    /// Calls the function that takes `A`, and returns the struct with its results filled in.
    ///
    /// # Safety
    ///
    /// The arguments must meet the function's contract in `pjrt_c_api.h`.
    pub unsafe fn call<A: Arguments>(self, mut arguments: A) -> Result<A> {
        // SAFETY: the caller vouches for the arguments, and the function returns a new error or null.
        unsafe { self.check(self.invoke(&mut arguments)) }?;
        Ok(arguments)
    }

    /// # Safety
    ///
    /// As for [`Self::call`]. `R` must be what the function returns.
    unsafe fn invoke<A: Arguments, R>(self, arguments: &mut A) -> R {
        // SAFETY: the table follows the header, and the version check ensures that it is this long.
        unsafe {
            (*self.0.add(1).cast::<unsafe extern "C" fn(*mut A) -> R>().add(A::INDEX))(arguments)
        }
    }

    /// Converts and frees an error.
    ///
    /// # Safety
    ///
    /// `error` must be null, or an error of this plugin that nothing else will use.
    pub unsafe fn check(self, error: Handle) -> Result<()> {
        if error.is_null() {
            return Ok(());
        }
        let mut message = sys::ErrorMessage { error, ..Default::default() };
        let mut code = sys::ErrorGetCode { error, ..Default::default() };
        // SAFETY: the error, which owns the message, is live until the last call.
        let message = unsafe {
            self.invoke::<_, Handle>(&mut code);
            self.invoke::<_, ()>(&mut message);
            let message = text(message.message, message.message_size);
            self.invoke::<_, ()>(&mut sys::ErrorDestroy { error, ..Default::default() });
            message
        };
        // An allocation that fails on a worker thread comes back under another code.
        let is_memory =
            code.code == sys::ERROR_RESOURCE_EXHAUSTED || message.contains("Out of memory");
        Err(Error::new(if is_memory { ErrorKind::OutOfMemory } else { ErrorKind::Device }, message))
    }

    pub fn extension(self, kind: std::ffi::c_int) -> Option<*const sys::Extension> {
        let present = |link: *const sys::Extension| (!link.is_null()).then_some(link);
        // SAFETY: the table and its chain of extensions are static.
        unsafe {
            iter::successors(present((*self.0).extension_start), |&link| present((*link).next))
                .find(|&link| (*link).r#type == kind)
        }
    }
}

/// A plugin prints its progress to standard error unless a variable says not to, and a variable can
/// be set safely only while there is no other thread to read the environment.
fn silence_information() {
    const LEVEL: &str = "TF_CPP_MIN_LOG_LEVEL";
    let is_only_thread = || fs::read_dir("/proc/self/task").is_ok_and(|tasks| tasks.count() == 1);
    if env::var_os(LEVEL).is_none() && is_only_thread() {
        // SAFETY: the process has one thread.
        unsafe { env::set_var(LEVEL, "1") };
    }
}

/// Copies a string of a plugin.
///
/// # Safety
///
/// `start` must point to `length` bytes, unless there are none.
pub(super) unsafe fn text(start: *const u8, length: usize) -> String {
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { items(start, length) }).into_owned()
}

/// A C array, whose pointer may be null when it is empty.
///
/// # Safety
///
/// `start` must point to `length` items that stay unchanged for `'a`, unless there are none.
pub(super) unsafe fn items<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if length == 0 { &[] } else { unsafe { slice::from_raw_parts(start, length) } }
}

/// The end of some work of a plugin.
pub(super) struct Event {
    plugin: Plugin,
    event: Handle,
}

impl Event {
    /// # Safety
    ///
    /// `event` must be an event of `plugin` that nothing else will use.
    pub unsafe fn new(plugin: Plugin, event: Handle) -> Self {
        Self { plugin, event }
    }

    pub fn wait(self) -> Result<()> {
        let arguments = sys::EventAwait { event: self.event, ..Default::default() };
        // SAFETY: the event is live.
        unsafe { self.plugin.call(arguments) }.map(drop)
    }

    /// Keeps `held` until the work ends, and then drops it, on any thread.
    pub fn hold<T: Send + 'static>(self, held: T) -> Result<()> {
        unsafe extern "C" fn release<T>(error: Handle, boxed: *mut c_void) {
            // SAFETY: the plugin calls this once, with the box below and an error that is ours.
            unsafe {
                let boxed = Box::from_raw(boxed.cast::<(Plugin, T)>());
                // The buffers that the work fills report the same error.
                boxed.0.check(error).ok();
            }
        }
        let arguments = sys::EventOnReady {
            event: self.event,
            callback: Some(release::<T>),
            user_arg: Box::into_raw(Box::new((self.plugin, held))).cast(),
            ..Default::default()
        };
        // SAFETY: the event is live, and the callback does not need it to stay so.
        unsafe { self.plugin.call(arguments) }.map(drop)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let arguments = sys::EventDestroy { event: self.event, ..Default::default() };
        // SAFETY: the event is live, and this is its last use.
        unsafe { self.plugin.call(arguments) }.ok();
    }
}
