//! How a replay learns what a name in the body stands for. Rust resolves the name, never the macro.
//!
//! Beside each annotated item is a hidden *twin* that declares its annotations: a constant
//! for a function, and a method for a method or for the fields of a struct. Where there is no
//! twin, the same code finds a fallback that declares nothing. Closures here are only ever typed.

use std::marker::PhantomData;

use super::super::annotation::{Annotation, Length};
use super::super::kind::Probe;
use super::element::Element;
use super::is_same_text;
use super::value::{Shape, Type, Value};
use crate::Array;
use crate::rules::Library;

/// What a type says of its values.
#[derive(Clone, Copy)]
pub enum Declared {
    Other,
    /// One that leaves a weak array weak.
    Array(Annotation<'static>),
    /// One that gives a weak array its dtype.
    Settled(Annotation<'static>),
    /// A `usize` argument, whose name annotations may use.
    Length(Length),
    Tuple(&'static [Declared]),
    /// The content of an `Option`, a `Result` or a sequence.
    Inside(&'static Declared),
}

/// An argument or a field: its name, a hash of that, which the compiler compares far faster, and its type.
pub type Part = (&'static str, u64, Declared);

/// A function's signature, or the fields of a struct.
pub struct Declaration {
    pub parts: &'static [Part],
    pub result: Declared,
}

impl Declaration {
    /// One of its annotations, which are numbered as they are written.
    pub fn annotation(&self, number: usize) -> Annotation<'static> {
        fn find(declared: &Declared, to_skip: &mut usize) -> Option<Annotation<'static>> {
            match *declared {
                Declared::Array(found) | Declared::Settled(found) if *to_skip == 0 => {
                    return Some(found);
                }
                Declared::Array(_) | Declared::Settled(_) => *to_skip -= 1,
                Declared::Tuple(parts) => return parts.iter().find_map(|part| find(part, to_skip)),
                Declared::Inside(inner) => return find(inner, to_skip),
                Declared::Other | Declared::Length(_) => {}
            }
            None
        }
        let (mut to_skip, parts) = (number, self.parts.iter().map(|(.., declared)| declared));
        let found = parts.chain([&self.result]).find_map(|part| find(part, &mut to_skip));
        found.expect("the macro has counted the annotations")
    }
}

/// The item that `Marker` stands for has a declaration. The marker of a struct's fields is `()`.
pub trait Declares<Marker> {
    const DECLARATION: Option<&'static Declaration>;
}

/// The result of a twin that is a method of `T`.
pub type Twin<T, Marker> = PhantomData<(*const T, Marker)>;

/// The result of the fallback for such a method.
pub type NoTwin = Twin<(), ()>;

impl Declares<()> for () {
    const DECLARATION: Option<&'static Declaration> = None;
}

pub fn fields_of<T: Declares<()>>() -> &'static Declaration {
    T::DECLARATION.expect("a struct with annotations declares them")
}

pub trait HasNoFields {
    fn __jax_fields(&self) -> NoTwin {
        PhantomData
    }
}

impl<T: ?Sized> HasNoFields for T {}

/// The twin of a function: the path of its module, and its declaration.
pub type Function = (&'static str, &'static Declaration);

// What a lookup in a module finds if that has no such name.
pub const NO_FUNCTION: Function = ("", &Declaration { parts: &[], result: Declared::Other });
pub const NO_LIBRARY: Library = Library::Unknown;

/// What a lookup has found for the path of a call.
pub enum Callee {
    /// A name alone, with the path of the caller's module.
    Beside(Function, &'static str),
    /// `module::name`, with the last name of the module as it is written.
    In(Function, Library, &'static str),
}

impl Callee {
    /// A twin that came through a glob may belong to a function that another one shadows.
    pub(super) const fn declaration(&self) -> Option<&'static Declaration> {
        match *self {
            Self::Beside((home, declaration), module) if is_same_text(home, module) => {
                Some(declaration)
            }
            Self::In((home, declaration), _, module) if is_same_text(last_name(home), module) => {
                Some(declaration)
            }
            _ => None,
        }
    }
}

const fn last_name(path: &str) -> &str {
    let mut start = path.as_bytes();
    while let [before @ .., last] = start
        && *last != b':'
    {
        start = before;
    }
    path.split_at(start.len()).1
}

pub const fn of_member<Root: ?Sized, T: Declares<Marker> + ?Sized, Marker>(
    _: fn(&Root) -> Twin<T, Marker>,
) -> Option<&'static Declaration> {
    T::DECLARATION
}

/// Reads constants of type `T`, or of any type that has no reader if that is `()`.
pub struct Reader<T>(PhantomData<T>);

pub const fn reader<T>(_: fn() -> Reader<T>) -> Reader<T> {
    Reader(PhantomData)
}

pub trait Readable<T>: Sized {
    fn jax_reader(self) -> Reader<T> {
        Reader(PhantomData)
    }
}

impl<T> Readable<()> for &Probe<'_, T> {}

macro_rules! readers {
    ($($($ty:ty)*: |$constant:pat_param| $value:expr, |$shape:pat_param| $literal:expr;)*) => {$($(
        impl Readable<$ty> for Probe<'_, $ty> {}

        impl Reader<$ty> {
            pub const fn read(self, $constant: &$ty) -> Value {
                $value
            }

            pub const fn literal(self, $shape: &[usize]) -> Value {
                $literal
            }
        }
    )*)*};
}

readers! {
    i32 i64 isize u32 u64 usize: |constant| Value::integer(*constant as i128), |_| Value::UNKNOWN;
    f32 f64: |_| Value::FLOAT, |_| Value::UNKNOWN;
    Array: |_| Value::UNKNOWN, |shape| Type::new(Element::Unknown, Shape::new(shape, false)).value();
}

impl Reader<()> {
    pub const fn read<T>(self, _: &T) -> Value {
        Value::UNKNOWN
    }

    /// An `array!` of this shape, which is not the library's.
    pub const fn literal(self, _: &[usize]) -> Value {
        Value::UNKNOWN
    }
}
