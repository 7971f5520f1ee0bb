//! Stable sorting of rows, by one or more keys.
//!
//! A key maps to an unsigned integer with the same order, which is cut into words of 32 bits. Each
//! element becomes a pair of its first word and its position. Pairs are sorted, by radix if there
//! are many, and runs of equal words are sorted again by the next word. The positions then permute
//! every operand. One operand of up to 32 bits needs no positions: its words turn back into values.

use std::slice;

use crate::ElementType;
use crate::strided::{Shared, Split};

/// The length from which radix sorting beats comparisons.
const RADIX_LENGTH: usize = 256;

/// A planned sort along the last axis of contiguous arrays.
///
/// The order is ascending. Every NaN comes last, and -0 equals +0.
#[derive(Clone, Debug)]
pub struct Sort {
    operands: Vec<ElementType>,
    words: Vec<Word>,
    length: usize,
    split: Split,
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
        Self {
            operands: operands.to_vec(),
            words: words.collect(),
            length,
            split: Split::new(rows, rows * length * 16),
        }
    }

    /// The bytes of scratch that [`run`](Self::run) needs.
    pub fn scratch_bytes(&self) -> usize {
        self.split.threads * self.thread_scratch_bytes()
    }

    fn thread_scratch_bytes(&self) -> usize {
        let item = if self.sorts_bare_words() { 4 } else { 8 };
        (2 * item * self.length).next_multiple_of(64)
    }

    fn sorts_bare_words(&self) -> bool {
        self.operands.len() == 1 && self.words.len() == 1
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
        self.split.run(|rows, thread| {
            let (operands, results, scratch) = pointers.get();
            for start in rows.map(|row| row * self.length) {
                // SAFETY: the caller's promise; each task has its own rows and scratch.
                unsafe {
                    let scratch = scratch.add(thread * self.thread_scratch_bytes());
                    if self.sorts_bare_words() {
                        self.sort_values(operands[0], results[0], start, scratch.cast());
                    } else {
                        self.sort_positions(operands, results, start, scratch.cast());
                    }
                }
            }
        });
    }

    unsafe fn sort_values(
        &self,
        operand: *const u8,
        result: *mut u8,
        start: usize,
        scratch: *mut u32,
    ) {
        let (element, length) = (self.operands[0], self.length);
        // SAFETY: the row has `length` elements from `start` on, and the scratch twice as many words.
        unsafe {
            let (words, spare) =
                slice::from_raw_parts_mut(scratch, 2 * length).split_at_mut(length);
            for_bits!(element, B => {
                let values = slice::from_raw_parts(operand.cast::<B>().add(start), length);
                let sorted = slice::from_raw_parts_mut(result.cast::<B>().add(start), length);
                let order = Order::<B>::of(element);
                for (word, &value) in words.iter_mut().zip(values) {
                    *word = order.rank(value) as u32;
                }
                let words = sort_by_word(words, spare, |word| word);
                for (value, &word) in sorted.iter_mut().zip(words.iter()) {
                    *value = order.value(word as B);
                }
                // Zeros share a rank, and so do NaNs, so they are taken again from the operand.
                for shared in order.shared_ranks() {
                    let first = words.partition_point(|&word| word < shared as u32);
                    if words.get(first) == Some(&(shared as u32)) {
                        let equals = values.iter().filter(|&&value| order.rank(value) == shared);
                        sorted[first..].iter_mut().zip(equals).for_each(|(place, &value)| *place = value);
                    }
                }
            });
        }
    }

    unsafe fn sort_positions(
        &self,
        operands: &[*const u8],
        results: &[*mut u8],
        start: usize,
        scratch: *mut u64,
    ) {
        // SAFETY: each row has `length` elements from `start` on, every position is below `length`,
        // and the scratch has twice as many pairs.
        unsafe {
            let (pairs, spare) =
                slice::from_raw_parts_mut(scratch, 2 * self.length).split_at_mut(self.length);
            pairs.iter_mut().zip(0..).for_each(|(pair, position)| *pair = position);
            self.order_pairs(&self.words, operands, start, pairs, spare);
            for ((&element, operand), result) in self.operands.iter().zip(operands).zip(results) {
                for_bits!(element, B => {
                    let (from, to) = (operand.cast::<B>().add(start), result.cast::<B>().add(start));
                    for (index, &pair) in pairs.iter().enumerate() {
                        to.add(index).write(from.add(pair as u32 as usize).read());
                    }
                });
            }
        }
    }

    /// Sorts `pairs`, whose positions ascend, by `words`.
    unsafe fn order_pairs(
        &self,
        words: &[Word],
        operands: &[*const u8],
        start: usize,
        pairs: &mut [u64],
        spare: &mut [u64],
    ) {
        let Some((word, later_words)) = words.split_first() else {
            return;
        };
        let element = self.operands[word.operand];
        for_bits!(element, B => {
            let order = Order::<B>::of(element);
            for pair in pairs.iter_mut() {
                let position = *pair as u32;
                // SAFETY: positions are within the row at `start`.
                let value = unsafe { operands[word.operand].cast::<B>().add(start + position as usize).read() };
                *pair = (order.rank(value) as u64 >> word.shift) << 32 | u64::from(position);
            }
        });
        let spare = &mut spare[..pairs.len()];
        if sort_by_word(pairs, spare, |pair| (pair >> 32) as u32).as_ptr() != pairs.as_ptr() {
            pairs.copy_from_slice(spare);
        }
        if !later_words.is_empty() {
            for ties in pairs.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > 1)
            {
                // SAFETY: these are some of the same positions.
                unsafe { self.order_pairs(later_words, operands, start, ties, spare) };
            }
        }
    }
}

/// Evaluates a block with a type name bound to the unsigned integer of an element's size.
macro_rules! for_bits {
    ($element:expr, $name:ident => $body:block) => {
        for_bits!(@ $element, $name => $body; 1 u8, 2 u16, 4 u32, _ u64)
    };
    (@ $element:expr, $name:ident => $body:block; $($size:tt $type:ty),*) => {
        #[allow(clippy::unnecessary_cast, reason = "needed for the other sizes")]
        match $element.size() {
            $($size => {
                type $name = $type;
                $body
            })*
        }
    };
}
use for_bits;

/// Maps the bits of elements to ranks, which order as unsigned integers do.
#[derive(Clone, Copy)]
struct Order<B> {
    /// The sign bit, if the type has one.
    sign: B,
    /// The bits of infinity, if the type is a float.
    infinity: Option<B>,
}

macro_rules! orders {
    ($($bits:ty),*) => {$(
        impl Order<$bits> {
            fn of(element: ElementType) -> Self {
                let signed = element.is_float() || element.is_signed_integer();
                let infinity: Option<u64> = match element {
                    ElementType::F16 => Some(half::f16::INFINITY.to_bits().into()),
                    ElementType::BF16 => Some(half::bf16::INFINITY.to_bits().into()),
                    ElementType::F32 => Some(f32::INFINITY.to_bits().into()),
                    ElementType::F64 => Some(f64::INFINITY.to_bits()),
                    _ => None,
                };
                Self {
                    sign: <$bits>::from(signed) << (<$bits>::BITS - 1),
                    infinity: infinity.map(|bits| bits as $bits),
                }
            }

            #[inline(always)]
            fn rank(self, value: $bits) -> $bits {
                let magnitude = value & !self.sign;
                match self.infinity {
                    None => value ^ self.sign,
                    Some(infinity) if magnitude > infinity => <$bits>::MAX,
                    Some(_) if value == magnitude => self.sign + magnitude,
                    Some(_) => self.sign - magnitude,
                }
            }

            /// A value of this rank.
            #[inline(always)]
            fn value(self, rank: $bits) -> $bits {
                match self.infinity {
                    Some(_) if rank < self.sign => rank.wrapping_neg(),
                    _ => rank ^ self.sign,
                }
            }

            /// The ranks that more than one value has.
            fn shared_ranks(self) -> impl Iterator<Item = $bits> {
                self.infinity.into_iter().flat_map(move |_| [self.sign, <$bits>::MAX])
            }
        }
    )*};
}
orders!(u8, u16, u32, u64);

/// Sorts by `word` and returns whichever slice then has the items. Ties are in order already.
fn sort_by_word<'a, T: Copy + Ord>(
    mut items: &'a mut [T],
    mut spare: &'a mut [T],
    word: impl Fn(T) -> u32,
) -> &'a [T] {
    if items.len() < RADIX_LENGTH {
        items.sort_unstable();
        return items;
    }
    let mut counts = [[0u32; 256]; 4];
    for &item in items.iter() {
        for (counts, digit) in counts.iter_mut().zip(word(item).to_le_bytes()) {
            counts[usize::from(digit)] += 1;
        }
    }
    for (places, shift) in counts.iter_mut().zip([0, 8, 16, 24]) {
        let digit = |item| usize::from((word(item) >> shift) as u8);
        if places[digit(items[0])] as usize == items.len() {
            continue;
        }
        let mut next = 0;
        for place in places.iter_mut() {
            (*place, next) = (next, next + *place);
        }
        for &item in items.iter() {
            let place = &mut places[digit(item)];
            spare[*place as usize] = item;
            *place += 1;
        }
        (items, spare) = (spare, items);
    }
    items
}
