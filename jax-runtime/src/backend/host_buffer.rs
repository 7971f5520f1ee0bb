//! Array data in the process's own memory.

use crate::error::{Result, error};

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Line([u8; 64]);

#[allow(unsafe_code, reason = "bytemuck's derives are not a dependency")]
// SAFETY: a `Line` is 64 bytes with no padding, and any bytes are valid.
unsafe impl bytemuck::Zeroable for Line {}
#[allow(unsafe_code, reason = "bytemuck's derives are not a dependency")]
// SAFETY: as above.
unsafe impl bytemuck::Pod for Line {}

/// Bytes aligned for any dtype.
pub(crate) struct HostBuffer {
    lines: Vec<Line>,
    length: usize,
}

impl HostBuffer {
    pub fn zeroed(length: usize) -> Result<Self> {
        let lines = bytemuck::try_zeroed_vec(length.div_ceil(size_of::<Line>()))
            .map_err(|()| error!(OutOfMemory, "cannot allocate {length} bytes"))?;
        Ok(Self { lines, length })
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::zeroed(bytes.len())?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Ok(buffer)
    }

    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[..self.length]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.length]
    }
}
