//! The positions of the largest elements of each row, in time linear in the row.
//!
//! Candidates collect in a buffer. When it is full, the best `k` stay, and the worst of those is the
//! bar that later elements must pass. Most blocks of a long row then cost one vector comparison.
//! For a small `k` the best are instead kept in order, so that the bar rises with each.

use std::slice;

use super::order::{Bits, Order, for_bits};
use crate::ElementType;
use crate::strided::{Shared, Split};

const BLOCK: usize = 64;
/// The largest `k` for which candidates are kept in order.
const FEW: usize = 8;

/// An inverted rank above a position, so that the best candidate is the least.
type Candidate = u128;

/// A planned selection along the last axis of a contiguous array.
///
/// The order is descending, and that of positions among equals. Floats have IEEE's total order.
#[derive(Clone, Debug)]
pub struct TopK {
    element: ElementType,
    length: usize,
    k: usize,
    rows: Split,
}

impl TopK {
    /// Plans to select `k` of the `length` elements in each of `rows` rows.
    ///
    /// # Panics
    /// Unless `0 < k <= length < 2^31`.
    pub fn new(element: ElementType, k: usize, [rows, length]: [usize; 2]) -> Self {
        assert!(0 < k && k <= length && length < 1 << 31, "top_k: cannot take {k} of {length}");
        Self { element, length, k, rows: Split::new(rows, rows * (length / 2 + 32 * k)) }
    }

    fn capacity(&self) -> usize {
        2 * self.k + BLOCK
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        self.rows.threads * self.capacity() * size_of::<Candidate>()
    }

    /// Writes `k` positions for each row, as `i32`s.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays. `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes) and is aligned to 64. None overlaps another.
    pub unsafe fn run(&self, operand: *const u8, positions: *mut u8, scratch: *mut u8) {
        let pointers = Shared::new((operand, positions.cast::<i32>(), scratch.cast::<Candidate>()));
        let (length, k, capacity) = (self.length, self.k, self.capacity());
        self.rows.run(|rows, thread| {
            let (operand, positions, scratch) = pointers.get();
            for row in rows {
                // SAFETY: the caller's promise; each task has its own rows and buffer.
                unsafe {
                    let buffer = slice::from_raw_parts_mut(scratch.add(thread * capacity), capacity);
                    let positions = slice::from_raw_parts_mut(positions.add(row * k), k);
                    for_bits!(self.element, B => {
                        let row = slice::from_raw_parts(operand.cast::<B>().add(row * length), length);
                        let select = if k <= FEW { select_few } else { select_many };
                        select(Order::of(self.element), row, buffer, k);
                    });
                    positions.iter_mut().zip(buffer).for_each(|(place, best)| *place = *best as i32);
                }
            }
        });
    }
}

fn candidate<B: Bits>(rank: B, position: u32) -> Candidate {
    Candidate::from((!rank).into()) << 64 | Candidate::from(position)
}

fn rank_of<B: Bits>(candidate: Candidate) -> B {
    !B::truncate((candidate >> 64) as u64)
}

/// Leaves the best `k` in order at the start of `buffer`.
fn select_few<B: Bits>(order: Order<B>, row: &[B], buffer: &mut [Candidate], k: usize) {
    let best = &mut buffer[..k];
    best.fill(Candidate::MAX);
    let mut insert = |mut new: Candidate| {
        for kept in best.iter_mut() {
            (*kept, new) = (new.min(*kept), new.max(*kept));
        }
        rank_of::<B>(best[k - 1])
    };
    let mut bar = B::ZERO;
    for (position, &value) in (0..).zip(&row[..k]) {
        bar = insert(candidate(order.total_rank(value), position));
    }
    for (start, block) in (k as u32..).step_by(BLOCK).zip(row[k..].chunks(BLOCK)) {
        let ranks = || block.iter().map(|&value| order.total_rank(value));
        if ranks().fold(false, |any, rank| any | (rank > bar)) {
            for (position, rank) in (start..).zip(ranks()) {
                if rank > bar {
                    bar = insert(candidate(rank, position));
                }
            }
        }
    }
}

/// As [`select_few`], in time that does not grow with `k` for each element.
fn select_many<B: Bits>(order: Order<B>, row: &[B], buffer: &mut [Candidate], k: usize) {
    let (mut count, mut bar) = (0, None);
    for (start, block) in (0u32..).step_by(BLOCK).zip(row.chunks(BLOCK)) {
        let ranks = || block.iter().map(|&value| order.total_rank(value));
        // Without an early exit the loop vectorises.
        if bar.is_some_and(|bar| !ranks().fold(false, |any, rank| any | (rank > bar))) {
            continue;
        }
        for (position, rank) in (start..).zip(ranks()) {
            buffer[count] = candidate(rank, position);
            count += usize::from(Some(rank) > bar);
        }
        if count >= 2 * k {
            let (_, worst, _) = buffer[..count].select_nth_unstable(k - 1);
            (count, bar) = (k, Some(rank_of(*worst)));
        }
    }
    buffer[..count].select_nth_unstable(k - 1);
    buffer[..k].sort_unstable();
}
