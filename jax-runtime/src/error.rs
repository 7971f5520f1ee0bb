//! The one error type, and how an error becomes a panic at the user's line.
//!
//! Array operations return plain values, so they [`raise`] their errors. Under [`catch`] a raised
//! error unwinds silently and comes back as a `Result`; anywhere else it is an ordinary panic.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};

/// A place in the user's source.
pub(crate) type Location = &'static panic::Location<'static>;

/// A `Result` whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and the line that asked for it where that is known.
///
/// ```
/// let error = jax::array![1, 2].item::<i32>().unwrap_err();
/// assert_eq!(error.kind(), jax::ErrorKind::Type);
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    location: Option<Location>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape, dtype, axis or tree structure does not fit the operation.
    Type,
    /// A traced value was read back, or used outside its trace.
    Trace,
    /// The operation has no rule for a transformation, or no implementation on the device.
    Unsupported,
    /// A device or its plugin is missing or has failed, or a setting is invalid.
    Device,
    /// A back end refused a program.
    Compile,
    /// The device has too little memory.
    OutOfMemory,
    /// An assertion in a compiled function failed.
    Assertion,
    /// StableHLO text is malformed.
    Syntax,
    /// A file could not be read or written.
    Io,
}

impl Error {
    /// Makes an error with no location.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), location: None }))
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text of the error, without its location.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The line that asked for the failed operation.
    pub fn location(&self) -> Option<&'static panic::Location<'static>> {
        self.0.location
    }

    /// Gives the error a location, unless it has one.
    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location.get_or_insert(location);
        self
    }

    /// Puts `context` and a colon before the message.
    pub(crate) fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)?;
        self.0.location.map_or(Ok(()), |location| write!(f, "\n  at {location}"))
    }
}

// `unwrap` and a failing `main` show this form, so it is as readable as the other.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} error: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

/// Makes an [`Error`] of the named kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($message)+))
    };
}

/// Returns a type error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!(Type, $($message)+));
        }
    }};
}

/// Raises a type error at the caller's line unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::error::raise($crate::error::error!(Type, $($message)+));
        }
    }};
}

pub(crate) use {ensure, error, require};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static ATTRIBUTED_TO: Cell<Option<Location>> = const { Cell::new(None) };
    static SUSPECT: Cell<Option<Error>> = const { Cell::new(None) };
}

/// Names an earlier failure as the likely cause of the next error that is raised.
pub(crate) fn suspect(failure: Option<Error>) {
    // A thread that is ending keeps nothing.
    let _ = SUSPECT.try_with(|suspect| suspect.set(failure));
}

/// Whether [`suspect`] has named a failure.
pub(crate) fn has_suspect() -> bool {
    let failure = SUSPECT.take();
    let has_one = failure.is_some();
    SUSPECT.set(failure);
    has_one
}

/// The user's line: that of the outermost [`on_behalf_of_caller`], or else the direct caller's.
#[track_caller]
pub(crate) fn caller() -> Location {
    attribution().unwrap_or(panic::Location::caller())
}

/// Hands `error` to the innermost [`catch`], or panics with it at the caller's line.
#[cold]
#[track_caller]
pub(crate) fn raise(error: Error) -> ! {
    let mut error = error.at(caller());
    if let Ok(Some(failure)) = SUSPECT.try_with(Cell::take) {
        error.0.message += &format!("\n  after a call that fails and so has no result: {failure}");
    }
    if cfg!(panic = "unwind") && CATCHING.get() {
        panic::resume_unwind(Box::new(error));
    }
    panic!("{error}")
}

/// Runs `body`, and returns the error of an array operation in it instead of panicking. Nothing is
/// printed. Other panics pass through, and a program built with `panic = "abort"` still aborts.
///
/// ```
/// use jax::jnp::ones;
///
/// let error = jax::catch(|| ones([2]) + ones([3])).unwrap_err();
/// assert!(error.message().ends_with("float32[2] and float32[3]"));
/// ```
///
/// # Errors
///
/// If an operation in `body` fails.
pub fn catch<T>(body: impl FnOnce() -> T) -> Result<T> {
    let outer = CATCHING.replace(true);
    // Everything that the library keeps per thread is restored by guards while unwinding.
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    CATCHING.set(outer);
    outcome.map_err(|payload| match payload.downcast::<Error>() {
        Ok(error) => *error,
        Err(other) => panic::resume_unwind(other),
    })
}

/// Runs library code, attributing its operations and errors to the caller's line.
///
/// `#[track_caller]` alone would stop at the first closure.
#[track_caller]
pub(crate) fn on_behalf_of_caller<T>(body: impl FnOnce() -> T) -> T {
    on_behalf_of(Some(caller()), || catch(body)).or_raise()
}

/// Runs `body` with [`attribution`] set to `location`.
pub(crate) fn on_behalf_of<T>(location: Option<Location>, body: impl FnOnce() -> T) -> T {
    crate::scoped::with(&ATTRIBUTED_TO, location, body)
}

/// The line that all operations and errors are being attributed to, if any.
pub(crate) fn attribution() -> Option<Location> {
    ATTRIBUTED_TO.get()
}

/// Unwraps a [`Result`] by raising its error.
pub(crate) trait OrRaise<T> {
    #[track_caller]
    fn or_raise(self) -> T;
}

impl<T> OrRaise<T> for Result<T> {
    fn or_raise(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => raise(error),
        }
    }
}
