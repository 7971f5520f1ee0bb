//! Stable sorting of rows, by one or more keys.
//!
//! A key maps to a rank, an unsigned integer with the same order. A lone operand is sorted as ranks,
//! which turn back into values. Otherwise ranks are cut into words of 32 bits, and pairs of a word
//! and a position are sorted: by the first word, each run of ties by the next word, and so on. The
//! positions keep ties in order, and in the end permute every operand.

mod network;
mod order;
mod quick;
mod top;

use std::slice;

use crate::ElementType;
use crate::strided::{Shared, Split};
use order::{Bits, Order, for_bits};
use quick::{Sorter, sorter};
pub use top::TopK;

/// A planned sort along the last axis of contiguous arrays.
///
/// The order is ascending. Every NaN comes last, and -0 equals +0.
#[derive(Clone, Debug)]
pub struct Sort {
    operands: Vec<ElementType>,
    words: Vec<Word>,
    length: usize,
    /// The size of what is sorted: a rank or a pair.
    item_bytes: usize,
    sorter: Sorter,
    rows: Split,
    /// For a pass over one row.
    elements: Split,
}

/// Up to 32 bits of a key's rank.
#[derive(Clone, Copy, Debug)]
struct Word {
    operand: usize,
    shift: u32,
}

impl Sort {
    /// Plans to sort `rows` rows of `length` elements, in operands of the given types. The first
    /// `keys` of them give the order, lexicographically.
    ///
    /// # Panics
    /// If a row has 2^32 elements or more.
    pub fn new(operands: &[ElementType], keys: usize, [rows, length]: [usize; 2]) -> Self {
        let rows = if length == 0 { 0 } else { rows };
        let length = if rows == 0 { 0 } else { length };
        assert!(
            u32::try_from(length).is_ok(),
            "sort: a row must have fewer than 2^32 elements, got {length}"
        );
        let words = operands[..keys].iter().enumerate().flat_map(|(operand, key)| {
            (0..key.size().div_ceil(4) as u32)
                .rev()
                .map(move |word| Word { operand, shift: 32 * word })
        });
        let narrow = keys == 1 && matches!(operands, [lone] if lone.size() <= 4);
        Self {
            operands: operands.to_vec(),
            words: words.collect(),
            length,
            item_bytes: if narrow { 4 } else { 8 },
            sorter: if narrow { sorter::<u32>() } else { sorter::<u64>() },
            rows: Split::new(rows, rows * length * 8),
            elements: Split::new(length, length / 2),
        }
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        self.rows.threads * 2 * self.buffer_bytes()
    }

    fn buffer_bytes(&self) -> usize {
        (self.length * self.item_bytes).next_multiple_of(64)
    }

    /// Sorts. `operands` and `results` have a pointer for each operand.
    ///
    /// # Safety
    /// The pointers are valid and aligned for the planned arrays. `scratch` has
    /// [`scratch_bytes`](Self::scratch_bytes) and is aligned to 64. It and each result overlap no other.
    pub unsafe fn run(&self, operands: &[*const u8], results: &[*mut u8], scratch: *mut u8) {
        let count = self.operands.len();
        assert!(operands.len() == count && results.len() == count, "one pointer for each operand");
        let pointers = Shared::new((operands, results, scratch));
        self.rows.run(|rows, thread| {
            let (operands, results, scratch) = pointers.get();
            let items = scratch.wrapping_add(2 * thread * self.buffer_bytes());
            let spare = items.wrapping_add(self.buffer_bytes());
            for start in rows.map(|row| row * self.length) {
                let row = Row { operands, results, start, items, spare };
                // SAFETY: the caller's promise; each task has its own rows and buffers.
                unsafe {
                    match self.operands[..] {
                        [lone] if !self.words.is_empty() => match lone.size() {
                            1 => self.sort_ranks::<u8, u32>(&row),
                            2 => self.sort_ranks::<u16, u32>(&row),
                            4 => self.sort_ranks::<u32, u32>(&row),
                            _ => self.sort_ranks::<u64, u64>(&row),
                        },
                        _ => self.sort_pairs(&row),
                    }
                }
            }
        });
    }

    /// Calls `pass` with the start and length of parts that cover a row.
    #[inline(always)]
    fn pass(&self, row: &Row, pass: impl Fn(&Row, usize, usize) + Sync) {
        let row = Shared::new(row);
        self.elements.run(|part, _| pass(row.get(), part.start, part.len()));
    }

    unsafe fn sort_ranks<B: Bits, T: Bits + From<B>>(&self, row: &Row) {
        let order = Order::<B>::of(self.operands[0]);
        // SAFETY: the row and both buffers have `length` elements, and a pass's parts are disjoint.
        unsafe {
            self.pass(row, |row, first, count| {
                let values = slice::from_raw_parts(row.operand::<B>(0).add(first), count);
                map(values, row.items(first, count), move |value| T::from(order.rank(value)));
            });
            (self.sorter)(row.items, row.spare, self.length);
            self.pass(row, |row, first, count| {
                let values = slice::from_raw_parts_mut(row.result::<B>(0).add(first), count);
                map(row.items(first, count), values, move |rank: T| {
                    order.value(B::truncate(rank.into()))
                });
            });
            // Zeros share a rank, and so do NaNs, so they are taken again from the operand.
            let ranks = row.items::<T>(0, self.length);
            for shared in order.shared_ranks() {
                let first = ranks.partition_point(|&rank| rank < T::from(shared));
                if ranks.get(first) == Some(&T::from(shared)) {
                    let values = slice::from_raw_parts(row.operand::<B>(0), self.length).iter();
                    for (place, &value) in
                        (first..).zip(values.filter(|&&value| order.rank(value) == shared))
                    {
                        row.result::<B>(0).add(place).write(value);
                    }
                }
            }
        }
    }

    unsafe fn sort_pairs(&self, row: &Row) {
        // SAFETY: the row and both buffers have `length` elements, every position is below that,
        // and a pass's parts are disjoint.
        unsafe {
            row.items::<u64>(0, self.length)
                .iter_mut()
                .zip(0..)
                .for_each(|(pair, position)| *pair = position);
            self.order_pairs(row, &self.words, 0, self.length);
            self.pass(row, |row, first, count| {
                for (operand, &element) in self.operands.iter().enumerate() {
                    for_bits!(element, B => {
                        let (from, to) = (row.operand::<B>(operand), row.result::<B>(operand).add(first));
                        for (index, &pair) in row.items::<u64>(first, count).iter().enumerate() {
                            to.add(index).write(from.add(pair as u32 as usize).read());
                        }
                    });
                }
            });
        }
    }

    /// Sorts by `words` the `count` pairs from `first` on.
    unsafe fn order_pairs(&self, row: &Row, words: &[Word], first: usize, count: usize) {
        let Some((&Word { operand, shift }, later_words)) = words.split_first() else {
            return;
        };
        // SAFETY: as in `sort_pairs`; ties are some of the same pairs.
        unsafe {
            for_bits!(self.operands[operand], B => {
                let (order, key) = (Order::<B>::of(self.operands[operand]), row.operand::<B>(operand));
                for pair in row.items::<u64>(first, count) {
                    let position = *pair as u32;
                    let rank = order.rank(key.add(position as usize).read());
                    *pair = (Into::<u64>::into(rank) >> shift) << 32 | u64::from(position);
                }
            });
            (self.sorter)(row.items.add(8 * first), row.spare, count);
            let (mut start, end) = (first, first + count);
            while start < end && !later_words.is_empty() {
                let rest = row.items::<u64>(start, end - start);
                let ties = rest.iter().take_while(|&pair| pair >> 32 == rest[0] >> 32).count();
                if ties > 1 {
                    self.order_pairs(row, later_words, start, ties);
                }
                start += ties;
            }
        }
    }
}

/// A function of its own, so that the compiler knows that nothing overlaps, and vectorises it.
#[inline(never)]
fn map<A: Copy, B>(from: &[A], to: &mut [B], convert: impl Fn(A) -> B) {
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
}

/// One row of every operand and result, and the buffers in which it is sorted.
struct Row<'a> {
    operands: &'a [*const u8],
    results: &'a [*mut u8],
    start: usize,
    items: *mut u8,
    spare: *mut u8,
}

impl<'a> Row<'a> {
    /// # Safety
    /// The items are within the buffer, and nothing else uses them while the slice is in use.
    unsafe fn items<T>(&self, first: usize, count: usize) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.items.cast::<T>().add(first), count) }
    }

    fn operand<B>(&self, index: usize) -> *const B {
        self.operands[index].cast::<B>().wrapping_add(self.start)
    }

    fn result<B>(&self, index: usize) -> *mut B {
        self.results[index].cast::<B>().wrapping_add(self.start)
    }
}
