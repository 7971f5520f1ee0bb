//! `Array![dtype; lengths]` annotations, and their check while a function is traced.

use std::fmt;

use super::kind::Probe;
use crate::dtype::DType;
use crate::error::{self, Result, error};
use crate::shape::joined;
use crate::tree::{Tree, Walker};
use crate::{Array, Integer, lax};

/// [`Array`] in type position. `#[jit]`, `#[traced]` and `#[derive(Tree)]` read the annotation.
// Hidden, so that links to the struct, which documents it, have one meaning.
#[doc(hidden)]
#[macro_export]
macro_rules! Array {
    ($($annotation:tt)+) => {
        $crate::Array
    };
}

#[derive(Clone, Copy)]
pub struct Annotation<'a> {
    pub dtype: Option<DType>,
    /// Whether a leading `..` allows more axes before these.
    pub is_open: bool,
    pub lengths: &'a [Length],
}

#[derive(Clone, Copy)]
pub enum Length {
    Any,
    Fixed(usize),
    /// A multiple of a name, which has a position among the names that are checked together.
    Named {
        name: &'static str,
        position: usize,
        factor: usize,
    },
}

/// The length that a name stands for, and where it got it.
#[derive(Clone, Copy)]
pub struct Dimension(Option<(usize, Origin)>);

#[derive(Clone, Copy)]
enum Origin {
    Axis(usize, &'static str),
    Variable,
    Receiver,
}

impl Dimension {
    pub const UNBOUND: Self = Self(None);

    pub fn length(self) -> usize {
        self.0.expect("a name becomes a variable only once it is bound").0
    }
}

/// Gives a list its type, which an empty one needs, without a length for the compiler to evaluate.
pub fn dimensions<const N: usize>(names: [Dimension; N]) -> [Dimension; N] {
    names
}

/// The names of a struct's own fields, with their lengths. Its methods share them.
#[derive(Default)]
pub struct FieldLengths(Vec<(&'static str, usize)>);

impl FieldLengths {
    pub fn dimension(&self, name: &str) -> Dimension {
        Dimension(
            self.0
                .iter()
                .find(|(own, _)| *own == name)
                .map(|&(_, length)| (length, Origin::Receiver)),
        )
    }
}

/// What an annotation is on.
#[derive(Clone, Copy)]
enum Subject<'a> {
    /// An argument or a variable, as a message calls it.
    Variable(&'static str),
    /// `result`, or the path from there to one of its parts.
    Result(&'static str),
    /// The path to a struct, and the name of its field.
    Field(&'a str, &'static str),
}

impl Annotation<'_> {
    /// Checks `array`, and binds the names that are not bound yet.
    fn check(&self, array: &Array, subject: Subject<'_>, names: &mut [Dimension]) -> Result<()> {
        let (Subject::Variable(own) | Subject::Result(own) | Subject::Field(_, own)) = subject;
        let is_stand_in = array.is_weak() && array.ndim() == 0 && error::has_suspect();
        if is_stand_in && matches!(subject, Subject::Result(_)) {
            return Ok(());
        }
        let misfit = |reason: fmt::Arguments<'_>| {
            Err(error!(Type, "{subject} is declared {self}, but is {}: {reason}", array.ty()))
        };
        if self.dtype.is_some_and(|dtype| !array.spec.promotable().passes_for(dtype)) {
            return misfit(format_args!("the dtypes differ"));
        }
        let first = array.ndim().checked_sub(self.lengths.len());
        let Some(first) = first.filter(|&first| first == 0 || self.is_open) else {
            return misfit(format_args!("rank {} != {}", array.ndim(), self.lengths.len()));
        };
        for (axis, declared) in (first..).zip(self.lengths) {
            let length = array.shape()[axis];
            match *declared {
                Length::Fixed(fixed) if fixed != length => {
                    return misfit(format_args!("axis {axis} is {length}, not {fixed}"));
                }
                Length::Named { factor, .. }
                    if factor != 1 && (length == 0 || !length.is_multiple_of(factor)) =>
                {
                    return misfit(format_args!(
                        "axis {axis} is {length}, not a positive multiple of {factor}"
                    ));
                }
                Length::Named { name, position, factor } => {
                    let first_use = (length / factor, Origin::Axis(axis, own));
                    let (bound, origin) = *names[position].0.get_or_insert(first_use);
                    if bound != length / factor {
                        return misfit(format_args!(
                            "axis {axis} is {length}, but `{name}` is {bound}, from {origin}"
                        ));
                    }
                }
                Length::Any | Length::Fixed(_) => {}
            }
        }
        Ok(())
    }
}

#[track_caller]
pub fn check_variable(
    names: &mut [Dimension],
    array: &Array,
    name: &'static str,
    annotation: Annotation<'_>,
) {
    require(annotation.check(array, Subject::Variable(name), names));
}

#[track_caller]
pub fn check_result(
    names: &mut [Dimension],
    array: &Array,
    path: &'static str,
    annotation: Annotation<'_>,
) {
    require(annotation.check(array, Subject::Result(path), names));
}

/// The check of one value's fields, which share their names.
pub struct FieldCheck<'a> {
    path: &'a str,
    is_root: bool,
    names: Vec<Dimension>,
    /// The first misfit of the walk, or else the named lengths of its root.
    verdict: &'a mut Result<Vec<(&'static str, usize)>>,
}

impl<'a> FieldCheck<'a> {
    /// `None` unless this walk checks annotations.
    #[inline]
    pub fn new(walker: &'a mut Walker<'_>, name_count: usize) -> Option<Self> {
        let (path, is_root, verdict) = walker.annotated()?;
        Some(Self { path, is_root, names: vec![Dimension::UNBOUND; name_count], verdict })
    }

    pub fn field(&mut self, array: &Array, name: &'static str, annotation: Annotation<'_>) {
        let Ok(lengths) = self.verdict else { return };
        match annotation.check(array, Subject::Field(self.path, name), &mut self.names) {
            Ok(()) if self.is_root => {
                for &length in annotation.lengths {
                    if let Length::Named { name, position, .. } = length {
                        lengths.push((name, self.names[position].length()));
                    }
                }
            }
            Ok(()) => {}
            Err(error) => *self.verdict = Err(error),
        }
    }
}

#[track_caller]
pub fn require<T>(outcome: Result<T>) -> T {
    error::OrRaise::or_raise(outcome)
}

/// Gives a weak array the dtype that its annotation declares.
#[track_caller]
pub fn settled(array: &Array, dtype: DType) -> Array {
    lax::adopt(array, dtype, false)
}

/// Runs a body whose result is checked, so that no `return` can pass the check.
pub fn once<T>(body: impl FnOnce() -> T) -> T {
    body()
}

/// Checks the annotated fields anywhere in `tree`.
pub(super) fn check_fields<T: Tree + ?Sized>(name: &str, tree: &T) -> Result<FieldLengths> {
    if !Walker::over(tree).has_annotations {
        return Ok(FieldLengths::default());
    }
    Walker::check_annotations(name, &|walker| tree.walk(walker)).map(FieldLengths)
}

pub trait HasFields {
    fn jax_check_fields(self, name: &str) -> Result<FieldLengths>;
}

impl<T: Tree + ?Sized> HasFields for Probe<'_, T> {
    fn jax_check_fields(self, name: &str) -> Result<FieldLengths> {
        check_fields(name, self.0)
    }
}

pub trait HasNoFields: Sized {
    fn jax_check_fields(self, _: &str) -> Result<FieldLengths> {
        Ok(FieldLengths::default())
    }
}

impl<T: ?Sized> HasNoFields for &Probe<'_, T> {}

/// A variable that is named like a dimension gives its length, if it is an integer.
pub trait IsLength {
    fn jax_dimension(self, otherwise: Dimension) -> Dimension;
}

impl<T: Integer> IsLength for Probe<'_, T> {
    fn jax_dimension(self, _: Dimension) -> Dimension {
        // No axis is as long as `usize::MAX`.
        Dimension(Some((self.0.widened().try_into().unwrap_or(usize::MAX), Origin::Variable)))
    }
}

pub trait IsNoLength: Sized {
    fn jax_dimension(self, otherwise: Dimension) -> Dimension {
        otherwise
    }
}

impl<T: ?Sized> IsNoLength for &Probe<'_, T> {}

impl fmt::Display for Annotation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths = self.lengths.iter().map(|length| match length {
            Length::Any => "_".into(),
            Length::Fixed(length) => length.to_string(),
            Length::Named { name, factor: 1, .. } => name.to_string(),
            Length::Named { name, factor, .. } => format!("{factor}*{name}"),
        });
        let lengths = self.is_open.then(|| "..".into()).into_iter().chain(lengths);
        write!(f, "{}[{}]", self.dtype.map_or("", DType::name), joined(lengths, ","))
    }
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Result("result") => f.write_str("the result"),
            Self::Variable(name) | Self::Result(name) => write!(f, "`{name}`"),
            Self::Field(path, name) => write!(f, "`{path}.{name}`"),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Axis(axis, name) => write!(f, "axis {axis} of `{name}`"),
            Self::Variable => f.write_str("the variable of that name"),
            Self::Receiver => f.write_str("the fields of `self`"),
        }
    }
}
