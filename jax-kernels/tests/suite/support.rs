//! Seeded inputs, strided views, and elements of any type as `f64`.

use half::{bf16, f16};
use jax_kernels::ElementType::{self, *};

pub const ELEMENTS: [ElementType; 13] =
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64];

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        z ^ (z >> 31)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Up to `rank` axes with lengths from `lengths`.
    pub fn shape(&mut self, rank: usize, lengths: &[usize]) -> Vec<usize> {
        (0..self.below(rank + 1)).map(|_| self.pick(lengths)).collect()
    }

    /// Whole numbers from -3 to 3, so that sums are exact in any order.
    pub fn small_numbers(&mut self, element: ElementType, count: usize) -> Buffer {
        let mut buffer = Buffer::new(count * element.size());
        (0..count).for_each(|index| buffer.set(element, index, self.below(7) as f64 - 3.0));
        buffer
    }

    pub fn bytes(&mut self, count: usize) -> Buffer {
        let mut buffer = Buffer::new(count);
        buffer.0.iter_mut().for_each(|line| line.0.fill_with(|| self.bits() as u8));
        buffer
    }
}

#[derive(Clone, PartialEq)]
#[repr(align(64))]
struct Line([u8; 64]);

/// Aligned bytes, with a spare line at the end that shows a write out of bounds.
#[derive(Clone, PartialEq)]
pub struct Buffer(Vec<Line>);

impl Buffer {
    pub fn new(bytes: usize) -> Self {
        Self(vec![Line([1; 64]); bytes.div_ceil(64) + 1])
    }

    pub fn at(&mut self, byte: usize) -> *mut u8 {
        self.0.as_mut_ptr().cast::<u8>().wrapping_add(byte)
    }

    /// Whether nothing was written from `byte` on.
    pub fn is_untouched_from(&self, byte: usize) -> bool {
        (byte..64 * self.0.len()).all(|byte| self.bits(1, byte) == 1)
    }

    pub fn bits(&self, size: usize, index: usize) -> u64 {
        let (mut bytes, start) = ([0; 8], index * size);
        bytes[..size].copy_from_slice(&self.0[start / 64].0[start % 64..][..size]);
        u64::from_le_bytes(bytes)
    }

    pub fn set_bits(&mut self, size: usize, index: usize, bits: u64) {
        let start = index * size;
        self.0[start / 64].0[start % 64..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }

    /// Copies an element of any size.
    pub fn copy(&mut self, size: usize, index: usize, source: &Self, source_index: usize) {
        (0..size).for_each(|byte| {
            self.set_bits(1, index * size + byte, source.bits(1, source_index * size + byte))
        });
    }

    pub fn get(&self, element: ElementType, index: usize) -> f64 {
        let (bits, spare) = (self.bits(element.size(), index), 64 - 8 * element.size());
        match element {
            F16 => f16::from_bits(bits as u16).into(),
            BF16 => bf16::from_bits(bits as u16).into(),
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            I8 | I16 | I32 | I64 => ((bits << spare) as i64 >> spare) as f64,
            Bool | U8 | U16 | U32 | U64 => bits as f64,
        }
    }

    /// Integers wrap, and a `U64` takes the magnitude so that it stays exact as an `f64`.
    pub fn set(&mut self, element: ElementType, index: usize, value: f64) {
        let bits = match element {
            F16 => f16::from_f64(value).to_bits().into(),
            BF16 => bf16::from_f64(value).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            F64 => value.to_bits(),
            Bool => (value > 0.0).into(),
            U32 | U64 => value.abs() as u64,
            _ => value as i64 as u64,
        };
        self.set_bits(element.size(), index, bits);
    }
}

/// A layout of a shape in a buffer of `extent` elements.
#[derive(Debug)]
pub struct View {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub origin: usize,
    pub extent: usize,
}

impl View {
    /// Axes in any order, some padded, stepped, reversed or, if allowed, broadcast.
    pub fn random(random: &mut Random, shape: &[usize], broadcasts: bool) -> Self {
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        if random.below(2) == 0 {
            order.sort_by_cached_key(|_| random.bits());
        }
        let mut view =
            Self { shape: shape.to_vec(), strides: vec![0; shape.len()], origin: 0, extent: 1 };
        for axis in order {
            let step = match random.below(16) {
                0 => 2 * view.extent as isize,
                1 => view.extent as isize + 1,
                2 => -(view.extent as isize),
                3 if broadcasts => 0,
                _ => view.extent as isize,
            };
            let span = step.unsigned_abs() * shape[axis].saturating_sub(1);
            view.strides[axis] = step;
            view.origin += if step < 0 { span } else { 0 };
            view.extent += span;
        }
        view
    }

    pub fn index(&self, position: &[usize]) -> usize {
        let steps = position.iter().zip(&self.strides);
        steps.fold(self.origin, |index, (&step, stride)| {
            index.wrapping_add_signed(step as isize * stride)
        })
    }

    /// The index of each position, in row-major order.
    pub fn indices(&self) -> Vec<usize> {
        let axes = self.shape.iter().zip(&self.strides);
        axes.fold(vec![self.origin], |starts, (&length, &stride)| {
            let line = |start: usize| {
                (0..length as isize).map(move |step| start.wrapping_add_signed(step * stride))
            };
            starts.into_iter().flat_map(line).collect()
        })
    }
}

/// The lesser or greater of two numbers, or NaN if either is.
pub fn extreme(pick: fn(f64, f64) -> f64, a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) }
}

pub fn assert_same(
    element: ElementType,
    count: usize,
    actual: &Buffer,
    expected: &Buffer,
    case: &dyn std::fmt::Debug,
) {
    for index in 0..count {
        let (actual, expected) = (actual.get(element, index), expected.get(element, index));
        assert!(
            actual == expected || (actual.is_nan() && expected.is_nan()),
            "{element:?} at {index}: {actual} is not {expected} for {case:?}"
        );
    }
    assert!(actual.is_untouched_from(count * element.size()), "overrun for {case:?}");
}
