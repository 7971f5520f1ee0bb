//! Programs against plain Rust, at every level that the processor has.

mod layouts;
mod operations;

use half::{bf16, f16};

use super::*;
use crate::ElementType::{self, *};
use crate::Level;

const INTEGERS: [ElementType; 8] = [I8, I16, I32, I64, U8, U16, U32, U64];
const FLOATS: [ElementType; 4] = [F16, BF16, F32, F64];

/// An array whose elements are bits, extended with zeros.
type Array = (ElementType, Vec<u64>);

fn access(buffer: usize, offset: isize, strides: &[isize]) -> Access {
    Access { buffer, offset, strides: strides.into() }
}

fn run(nest: &Nest, level: Level, arrays: &mut [Array]) {
    #[derive(Clone)]
    #[repr(align(64))]
    struct Line(#[expect(unused, reason = "only the program reads it")] [u8; 64]);

    let to_bytes = |(element, values): &Array| -> Vec<u8> {
        values.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(element.size())).collect()
    };
    let mut buffers: Vec<_> = arrays.iter().map(to_bytes).collect();
    let starts: Vec<_> = buffers.iter_mut().map(Vec::as_mut_ptr).collect();
    let program = Program::compile(nest, level);
    let mut scratch = vec![Line([0xa5; 64]); program.scratch_bytes() / 64];
    let start = |stream: &Stream| stream.buffer.map_or(std::ptr::null_mut(), |id| starts[id]);
    // SAFETY: each test's accesses stay inside its arrays.
    unsafe { program.run(scratch.as_mut_ptr().cast(), program.streams().iter().map(start)) };
    for ((element, values), bytes) in arrays.iter_mut().zip(&buffers) {
        let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        *values = bytes.chunks(element.size()).map(word).collect();
    }
}

/// Applies one term, whose operands are the terms 0, 1, ..., to whole arrays.
pub(crate) fn map(level: Level, inputs: &[Array], result: ElementType, kind: TermKind) -> Vec<u64> {
    let length = inputs[0].1.len();
    let mut nest = Nest { extents: [length][..].into(), ..Nest::default() };
    for (buffer, input) in inputs.iter().enumerate() {
        nest.push(input.0, TermKind::Load(access(buffer, 0, &[1])));
    }
    let term = nest.push(result, kind);
    nest.sinks.push(Sink::new(term, access(inputs.len(), 0, &[1])));
    let mut arrays = [inputs, &[(result, vec![0; length])]].concat();
    run(&nest, level, &mut arrays);
    arrays.pop().unwrap().1
}

/// What the scalar form of a term gives, if it has one.
pub(crate) fn call_scalar_form(
    level: Level,
    element: ElementType,
    kind: &TermKind,
    x: &[u64],
) -> Option<u64> {
    let address = match kind {
        TermKind::Unary(function, _) => function.scalar_form(element, level)?,
        TermKind::Binary(function, _) => function.scalar_form(element, level)?,
        _ => return None,
    };
    macro_rules! call {
        ($float:ident: $($x:ident),+) => {{
            // SAFETY: this is the signature that `scalar_form` documents, at a supported level.
            let function = unsafe {
                std::mem::transmute::<*const (), extern "C" fn($($x: $float),+) -> $float>(address)
            };
            function($($float::from_bits($x as _)),+).to_bits()
        }};
    }
    Some(match (element, x) {
        (F32, &[x]) => call!(f32: x).into(),
        (F32, &[x, y]) => call!(f32: x, y).into(),
        (_, &[x]) => call!(f64: x),
        (_, &[x, y]) => call!(f64: x, y),
        _ => return None,
    })
}

fn wrap(element: ElementType, value: i128) -> u64 {
    value as u64 & u64::MAX >> (64 - 8 * element.size())
}

fn integer(element: ElementType, bits: u64) -> i128 {
    let padding = 128 - 8 * element.size();
    if element.is_signed_integer() { i128::from(bits) << padding >> padding } else { bits.into() }
}

pub(crate) fn round(element: ElementType, value: f64) -> u64 {
    match element {
        F16 => f16::from_f64(value).to_bits().into(),
        BF16 => bf16::from_f64(value).to_bits().into(),
        F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

pub(crate) fn float(element: ElementType, bits: u64) -> f64 {
    match element {
        F16 => f16::from_bits(bits as u16).into(),
        BF16 => bf16::from_bits(bits as u16).into(),
        F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

fn samples(element: ElementType) -> Vec<u64> {
    if element == Bool {
        return vec![0, 1];
    } else if element.is_float() {
        let magnitudes = [0.0, 1e-40, 3e-6, 0.5, 1.0, 1.5, 2.5, 7.3, 200.0, 65519.0, 3e9, 1e19];
        let magnitudes = magnitudes.into_iter().chain([f64::INFINITY, f64::NAN]);
        return magnitudes.flat_map(|x| [x, -x]).map(|x| round(element, x)).collect();
    }
    let width = 8 * element.size() as i128;
    let magnitudes = [0, 1, 2, 7, 100, 0x1234_5678_9abc, width - 1, width, 1 << (width - 1)];
    magnitudes.into_iter().flat_map(|x| [x, -x, x - 1]).map(|x| wrap(element, x)).collect()
}

fn all_elements() -> impl Iterator<Item = ElementType> {
    INTEGERS.into_iter().chain(FLOATS).chain([Bool])
}
