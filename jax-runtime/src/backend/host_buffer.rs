//! Array data in the process's own memory.
//!
//! A few bytes live inside the handle, so a small result costs one allocation. Large blocks go back
//! to a bounded pool, because fresh memory from the system takes a page fault every 4 KB.

#![allow(unsafe_code, reason = "allocation that may fail, of memory aligned for vectors")]

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Result, error};

/// The alignment of a [`Block`]: a cache line, and the widest vector.
pub(crate) const ALIGNMENT: usize = 64;
const INLINE_WORDS: usize = 4;
/// The system's allocator recycles smaller blocks well by itself.
const SMALLEST_POOLED: usize = 32 << 10;
const POOL_BYTES: usize = 256 << 20;
const POOL_BLOCKS: usize = 256;

/// Bytes aligned for any dtype.
pub(crate) struct HostBuffer {
    storage: Storage,
    length: usize,
}

enum Storage {
    Inline([u128; INLINE_WORDS]),
    Heap(Block),
}

impl HostBuffer {
    pub fn zeroed(length: usize) -> Result<Self> {
        let mut buffer = Self::to_be_filled(length)?;
        buffer.bytes_mut().fill(0);
        Ok(buffer)
    }

    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut buffer = Self::to_be_filled(bytes.len())?;
        buffer.bytes_mut().copy_from_slice(bytes);
        Ok(buffer)
    }

    /// A buffer that may hold the bytes of an earlier one.
    #[inline]
    pub fn to_be_filled(length: usize) -> Result<Self> {
        let storage = if length <= size_of::<[u128; INLINE_WORDS]>() {
            Storage::Inline([0; INLINE_WORDS])
        } else {
            Storage::Heap(Block::new(length)?)
        };
        Ok(Self { storage, length })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let start = match &self.storage {
            Storage::Inline(words) => words.as_ptr().cast(),
            Storage::Heap(block) => block.start().cast_const(),
        };
        // SAFETY: the storage is this buffer's alone, and has `length` initialised bytes.
        unsafe { std::slice::from_raw_parts(start, self.length) }
    }

    #[inline]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let start = match &mut self.storage {
            Storage::Inline(words) => words.as_mut_ptr().cast(),
            Storage::Heap(block) => block.start(),
        };
        // SAFETY: as in `bytes`.
        unsafe { std::slice::from_raw_parts_mut(start, self.length) }
    }
}

/// Initialised memory with arbitrary contents, aligned to [`ALIGNMENT`].
pub(crate) struct Block(ManuallyDrop<Allocation>);

impl Block {
    pub fn new(length: usize) -> Result<Self> {
        // Eight sizes between powers of two let arrays of nearly one size share blocks.
        let granule = 1 << length.max(ALIGNMENT).ilog2().saturating_sub(3);
        let allocation = length.checked_next_multiple_of(granule).and_then(|capacity| {
            let pooled = (capacity >= SMALLEST_POOLED).then(|| Pool::lock().take(capacity));
            pooled.flatten().or_else(|| Allocation::new(capacity)).or_else(|| {
                *Pool::lock() = Pool::EMPTY;
                Allocation::new(capacity)
            })
        });
        let block = allocation.map(|allocation| Self(ManuallyDrop::new(allocation)));
        block.ok_or_else(|| error!(OutOfMemory, "cannot allocate {length} bytes"))
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.0.pointer.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let allocation = unsafe { ManuallyDrop::take(&mut self.0) };
        if (SMALLEST_POOLED..=POOL_BYTES).contains(&allocation.capacity) {
            Pool::lock().put(allocation);
        }
    }
}

struct Allocation {
    pointer: NonNull<u8>,
    capacity: usize,
}

// SAFETY: an allocation owns its memory, as a `Box<[u8]>` does.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Aligning by hand keeps to the allocator's fast path, which gets zeroed pages for nothing.
    fn layout(capacity: usize) -> Option<Layout> {
        Layout::array::<u8>(capacity.checked_add(ALIGNMENT)?).ok()
    }

    fn new(capacity: usize) -> Option<Self> {
        // SAFETY: the layout is not empty.
        let pointer = NonNull::new(unsafe { alloc_zeroed(Self::layout(capacity)?) })?;
        Some(Self { pointer, capacity })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let layout = Self::layout(self.capacity).expect("it was allocated with this layout");
        // SAFETY: the pointer came from `alloc_zeroed` with this layout.
        unsafe { dealloc(self.pointer.as_ptr(), layout) }
    }
}

/// Freed blocks, the oldest first.
struct Pool {
    blocks: VecDeque<Allocation>,
    bytes: usize,
}

impl Pool {
    const EMPTY: Self = Self { blocks: VecDeque::new(), bytes: 0 };

    fn lock() -> MutexGuard<'static, Self> {
        static POOL: Mutex<Pool> = Mutex::new(Pool::EMPTY);
        POOL.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes the newest block of this size, which is the likeliest to be in a cache.
    fn take(&mut self, capacity: usize) -> Option<Allocation> {
        let position = self.blocks.iter().rposition(|block| block.capacity == capacity)?;
        self.bytes -= capacity;
        self.blocks.remove(position)
    }

    fn put(&mut self, allocation: Allocation) {
        self.bytes += allocation.capacity;
        self.blocks.push_back(allocation);
        while self.bytes > POOL_BYTES || self.blocks.len() > POOL_BLOCKS {
            self.bytes -= self.blocks.pop_front().map_or(0, |oldest| oldest.capacity);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recycled_buffer_is_zeroed() {
        for length in [0, 64, 65, 100_003] {
            drop(HostBuffer::copy_of(&vec![7; length]));
            assert_eq!(HostBuffer::zeroed(length).unwrap().bytes(), vec![0; length]);
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for length in [usize::MAX, usize::MAX / 4] {
            let error = HostBuffer::zeroed(length).err().unwrap();
            assert_eq!(error.kind(), crate::ErrorKind::OutOfMemory);
        }
    }

    #[test]
    fn the_pool_keeps_only_its_newest_blocks() {
        let mut pool = Pool::EMPTY;
        for capacity in [POOL_BYTES / 2, POOL_BYTES / 4, POOL_BYTES / 3] {
            pool.put(Allocation::new(capacity).unwrap());
        }
        assert!(pool.take(POOL_BYTES / 2).is_none());
        assert!(pool.take(POOL_BYTES / 4).is_some());
        assert_eq!(pool.bytes, POOL_BYTES / 3);
    }
}
