//! Arrays in a device's memory, and their transfers.

use std::any::Any;
use std::sync::Arc;

use smallvec::SmallVec;

use super::client::XlaDevice;
use super::in_flight::InFlight;
use super::plugin::{Event, Object, Plugin};
use super::sys::{self, Handle};
use crate::ArrayType;
use crate::backend::{Buffer, DeviceBuffer, HostBuffer};
use crate::error::{Result, ensure, error};

pub(super) struct XlaBuffer {
    plugin: Plugin,
    pub handle: Object,
    device: Object,
    /// Whether the memory may be that of a [`HostBuffer`], which no program may overwrite.
    is_borrowed: bool,
}

impl XlaBuffer {
    /// # Safety
    ///
    /// `handle` must be a buffer on `device` that nothing else will use.
    pub unsafe fn new(device: &XlaDevice, handle: Handle, is_borrowed: bool) -> Self {
        let plugin = device.client.plugin;
        Self { plugin, handle: Object(handle), device: device.handle, is_borrowed }
    }

    /// What is behind an argument for `device`, and whether a program may overwrite it.
    #[inline]
    pub fn on<'a>(device: &XlaDevice, argument: &'a Buffer) -> Result<(&'a Self, bool)> {
        if let Buffer::Device(shared) = argument
            && let Some(buffer) = (&**shared as &dyn Any).downcast_ref::<Self>()
            && buffer.device.0 == device.handle.0
        {
            return Ok((buffer, Arc::strong_count(shared) == 1 && !buffer.is_borrowed));
        }
        Err(error!(Device, "an argument is not on the program's device"))
    }

    /// The CPU plugin uses aligned data where it lies. Other devices copy it in the background.
    pub fn upload(device: &XlaDevice, ty: &ArrayType, data: Arc<HostBuffer>) -> Result<Self> {
        ty.check_limits()?;
        let length = data.bytes().len();
        ensure!(length == ty.bytes(), "{ty} cannot be made of {length} bytes");
        let _work = InFlight::begin()?;
        let dims: SmallVec<[i64; 4]> = ty.shape.iter().map(|&length| length as i64).collect();
        let client = device.client;
        let arguments = sys::ClientBufferFromHostBuffer {
            client: client.handle.0,
            data: data.bytes().as_ptr(),
            r#type: sys::buffer_type(ty.dtype),
            dims: dims.as_ptr(),
            num_dims: dims.len(),
            host_buffer_semantics: sys::HOST_BUFFER_IMMUTABLE_ZERO_COPY,
            device: device.handle.0,
            ..Default::default()
        };
        // SAFETY: the data has the stated size. The event holds a handle to it until the plugin is
        // done, and nothing writes to a host buffer that is shared.
        unsafe {
            let made = client.plugin.call(arguments)?;
            let buffer = Self::new(device, made.buffer, client.is_cpu);
            Event::new(client.plugin, made.done_with_host_buffer).hold(data)?;
            Ok(buffer)
        }
    }
}

impl DeviceBuffer for XlaBuffer {
    fn wait(&self) -> Result<()> {
        let _work = InFlight::begin()?;
        let arguments = sys::BufferReadyEvent { buffer: self.handle.0, ..Default::default() };
        // SAFETY: the buffer is live, and the event is new.
        unsafe { Event::new(self.plugin, self.plugin.call(arguments)?.event) }.wait()
    }

    fn download(&self, ty: &ArrayType) -> Result<HostBuffer> {
        // A result that failed for its size should say so before the host tries to hold it.
        self.wait()?;
        let _work = InFlight::begin()?;
        let mut host = HostBuffer::to_be_filled(ty.bytes())?;
        if ty.size() == 0 {
            return Ok(host);
        }
        let row_major: SmallVec<[i64; 4]> = (0..ty.ndim() as i64).rev().collect();
        let tiled = sys::TiledLayout {
            minor_to_major: row_major.as_ptr(),
            minor_to_major_size: row_major.len(),
            ..Default::default()
        };
        let mut layout = sys::MemoryLayout { tiled, ..Default::default() };
        let arguments = sys::BufferToHostBuffer {
            src: self.handle.0,
            host_layout: &raw mut layout,
            dst: host.bytes_mut().as_mut_ptr(),
            dst_size: ty.bytes(),
            ..Default::default()
        };
        // SAFETY: the plugin writes at most `dst_size` bytes, and has finished when the wait ends.
        unsafe { Event::new(self.plugin, self.plugin.call(arguments)?.event) }.wait()?;
        Ok(host)
    }
}

impl Drop for XlaBuffer {
    fn drop(&mut self) {
        let arguments = sys::BufferDestroy { buffer: self.handle.0, ..Default::default() };
        // SAFETY: this is the handle's last use. The plugin keeps the memory for work in flight.
        unsafe { self.plugin.call(arguments) }.ok();
    }
}
