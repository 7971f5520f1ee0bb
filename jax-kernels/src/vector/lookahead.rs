//! How far ahead a program asks for memory.
//!
//! Threaded code has few blocks in flight at once, so the processor fetches too late what it has to
//! foresee by itself. Asking is one more instruction, which slows a loop whose data is at hand.

use super::machine::SLOT_BYTES;
use super::nest::Strides;
use crate::lanes::LOOKAHEAD_BYTES;

/// The processor does not foresee steps of a page or more.
const PAGE_BYTES: usize = 4 << 10;
/// A loop that spans this much memory is taken to read it from outside the nearest caches.
const DISTANT_BYTES: usize = 256 << 10;

/// How a nest goes through an array. Distances are in bytes.
pub(super) struct Walk {
    /// The span of one block.
    pub bytes: usize,
    /// The step and the trips of the innermost loop.
    pub step: isize,
    pub trips: usize,
    /// The stride of each axis.
    pub strides: Strides,
}

impl Walk {
    /// The distance to a block that is worth asking for now.
    pub fn lookahead(&self, is_uncached: bool) -> Option<isize> {
        let Self { bytes, step, trips, .. } = *self;
        let distance = step.unsigned_abs();
        if bytes > 2 * SLOT_BYTES {
            None
        } else if distance >= PAGE_BYTES && distance.saturating_mul(trips) >= DISTANT_BYTES {
            // The loop goes down long rows, and will come back for the next block of each.
            Some(bytes as isize)
        } else if !is_uncached {
            None
        } else if distance > bytes && distance.saturating_mul(trips) >= 8 * LOOKAHEAD_BYTES {
            Some(step * (LOOKAHEAD_BYTES / bytes) as isize)
        } else {
            // Whole steps along an axis lead to elements that are read, rather than to gaps.
            let near = self
                .strides
                .iter()
                .filter(|s| (1..=4 * LOOKAHEAD_BYTES).contains(&s.unsigned_abs()));
            let stride = near.max_by_key(|stride| stride.unsigned_abs())?;
            Some(stride * LOOKAHEAD_BYTES.div_ceil(stride.unsigned_abs()) as isize)
        }
    }
}
