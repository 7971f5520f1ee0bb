//! The calls of NVIDIA's driver that carry a host kernel's data from a GPU and back.
//!
//! A plugin gives a handler only device pointers and the stream that the program runs on.

use std::ffi::c_int;
use std::sync::LazyLock;

use libloading::Library;

use super::sys::Handle;
use crate::error::{Result, error};

/// Takes the destination, the source, the length and the stream.
type Copy = unsafe extern "C" fn(*mut u8, *const u8, usize, Handle) -> c_int;

pub(super) struct Driver {
    to_host: Copy,
    to_device: Copy,
    synchronize: unsafe extern "C" fn(Handle) -> c_int,
    _library: Library,
}

impl Driver {
    /// The driver that a running CUDA plugin has loaded.
    pub fn cuda() -> Option<&'static Self> {
        static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| {
            // SAFETY: the library is loaded already, and `cuda.h` gives these signatures.
            unsafe {
                let library = Library::new("libcuda.so.1").ok()?;
                Some(Driver {
                    to_host: *library.get("cuMemcpyDtoHAsync_v2").ok()?,
                    to_device: *library.get("cuMemcpyHtoDAsync_v2").ok()?,
                    synchronize: *library.get("cuStreamSynchronize").ok()?,
                    _library: library,
                })
            }
        });
        DRIVER.as_ref()
    }

    /// Waits for the work on `stream`, and fills `host` from `device`.
    ///
    /// # Safety
    ///
    /// `device` must be as many bytes of the memory of the stream's device.
    pub unsafe fn read(&self, stream: Handle, device: *const u8, host: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise. The copy has ended before `host` is released.
        unsafe {
            self.finish(stream, (self.to_host)(host.as_mut_ptr(), device, host.len(), stream))
        }
    }

    /// # Safety
    ///
    /// As for [`Self::read`].
    pub unsafe fn write(&self, stream: Handle, device: *mut u8, host: &[u8]) -> Result<()> {
        // SAFETY: as in `read`.
        unsafe { self.finish(stream, (self.to_device)(device, host.as_ptr(), host.len(), stream)) }
    }

    /// # Safety
    ///
    /// `stream` must be live.
    unsafe fn finish(&self, stream: Handle, status: c_int) -> Result<()> {
        // SAFETY: the caller's promise.
        match if status == 0 { unsafe { (self.synchronize)(stream) } } else { status } {
            0 => Ok(()),
            code => Err(error!(Device, "copying a host kernel's data gave CUDA error {code}")),
        }
    }
}
