//! Looking inside a compiled function.

/// Prints a line each time that the program gets here, with the values that its arrays then have.
///
/// It takes what `println!` takes. Lines come in the order in which the body would print them;
/// under `vmap` there is one for each element that gets here, or one in all if nothing about the
/// line is mapped. Outside a trace it prints at once.
///
/// ```
/// use jax::prelude::*;
///
/// #[jit]
/// fn total(xs: &Array) -> Array {
///     let mut sum = 0.0;
///     for x in xs {
///         sum += x;
///         jax::debug::print!("so far: {sum:.1}");
///     }
///     sum
/// }
///
/// assert_eq!(total(&array![1.0, 2.0]).to_string(), "3.0");
/// ```
#[doc(inline)]
pub use crate::__debug_print as print;

#[doc(hidden)]
#[macro_export]
macro_rules! __debug_print {
    ($($format:tt)+) => {
        $crate::__private::print(::core::format_args!($($format)+))
    };
}
