//! Reads a family's file in `tests/data/jax`.
//!
//! A line `input NAME ARRAY` gives an input. A line that starts with `row` is followed by indented
//! lines `value ARRAY` and `gradient ARRAY`. An array is its type, then its row-major elements.

use std::collections::HashMap;
use std::fmt::Debug;
use std::fs;
use std::str::FromStr;

use jax::{Array, Complex, DType, Element, bf16, f16};

/// An array as the file has it. It goes to a device only when it is needed.
pub struct Written(String);

#[derive(Default)]
pub struct Results {
    pub values: Vec<Written>,
    /// One for each inexact input, or none.
    pub gradients: Vec<Written>,
}

#[derive(Default)]
pub struct Recording {
    pub inputs: HashMap<String, Written>,
    /// By the line that opens each.
    pub rows: HashMap<String, Results>,
}

impl Recording {
    /// The recording of `family`, which is empty if there is none yet.
    pub fn read(family: &str) -> Self {
        let path = format!("{}/tests/data/jax/{family}.txt", env!("CARGO_MANIFEST_DIR"));
        let text = fs::read_to_string(path).unwrap_or_default();
        let (mut recording, mut header) = (Self::default(), "");
        for line in text.lines() {
            let (label, rest) = line.trim_start().split_once(' ').expect("a line has a label");
            match label {
                "input" => {
                    let (name, array) = rest.split_once(' ').expect("an input has a name");
                    recording.inputs.insert(name.into(), Written(array.into()));
                }
                "row" => header = line,
                "value" => recording.row(header).values.push(Written(rest.into())),
                "gradient" => recording.row(header).gradients.push(Written(rest.into())),
                _ => assert_eq!(label, "#"),
            }
        }
        recording
    }

    fn row(&mut self, header: &str) -> &mut Results {
        self.rows.entry(header.into()).or_default()
    }
}

impl Written {
    pub fn array(&self) -> Array {
        let (dtype, shape, elements) = self.parts();
        build(dtype, &shape, &elements)
    }

    /// Two lanes for `vmap`: the array with its elements reversed, as a decoy, and then itself.
    pub fn lanes(&self) -> Array {
        let (dtype, shape, elements) = self.parts();
        let both: Vec<_> = elements.iter().rev().chain(&elements).copied().collect();
        build(dtype, &[&[2], &shape[..]].concat(), &both)
    }

    fn parts(&self) -> (DType, Vec<usize>, Vec<&str>) {
        let (name, rest) = self.0.split_once('[').expect("a type has a shape");
        let (shape, elements) = rest.split_once(']').expect("the shape ends");
        let dtype = DType::ALL.into_iter().find(|dtype| dtype.name() == name);
        (
            dtype.unwrap_or_else(|| panic!("{name} is not a dtype of this library")),
            shape.split_terminator(',').map(number).collect(),
            elements.split_whitespace().collect(),
        )
    }
}

fn number<T: FromStr<Err: Debug>>(text: &str) -> T {
    text.parse().expect("the recording holds a number")
}

fn complex<T: FromStr<Err: Debug>>(text: &str) -> Complex<T> {
    let (real, imaginary) = text.split_once(',').expect("a complex number has two parts");
    Complex::new(number(real), number(imaginary))
}

fn build(dtype: DType, shape: &[usize], texts: &[&str]) -> Array {
    fn of<T: Element>(shape: &[usize], texts: &[&str], parse: fn(&str) -> T) -> Array {
        let elements: Vec<_> = texts.iter().copied().map(parse).collect();
        Array::from_slice(&elements, shape).expect("the elements fill the shape")
    }
    match dtype {
        DType::Bool => of(shape, texts, |text| text == "1"),
        DType::I8 => of(shape, texts, number::<i8>),
        DType::I16 => of(shape, texts, number::<i16>),
        DType::I32 => of(shape, texts, number::<i32>),
        DType::I64 => of(shape, texts, number::<i64>),
        DType::U8 => of(shape, texts, number::<u8>),
        DType::U16 => of(shape, texts, number::<u16>),
        DType::U32 => of(shape, texts, number::<u32>),
        DType::U64 => of(shape, texts, number::<u64>),
        DType::F16 => of(shape, texts, number::<f16>),
        DType::BF16 => of(shape, texts, number::<bf16>),
        DType::F32 => of(shape, texts, number::<f32>),
        DType::F64 => of(shape, texts, number::<f64>),
        DType::C64 => of(shape, texts, complex::<f32>),
        DType::C128 => of(shape, texts, complex::<f64>),
    }
}
