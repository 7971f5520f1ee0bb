//! The types of element that are multiplied in vectors.

use fearless_simd::{SimdBase, SimdElement, SimdFloat};

use super::kernels::ROWS;
use crate::lanes::Isa;
use crate::number::Number;

pub(super) trait Factor {
    type Lane: SimdElement + Number;
    type Vector<S: Isa>: SimdBase<S, Element = Self::Lane>;

    /// The rows in a full broadcast tile.
    const ROWS: usize;
    /// The steps along the depth that one lane of an operand holds. Only broadcast tiles take more
    /// than one.
    const STEPS: usize = 1;

    /// `a * b + sum`.
    fn mul_add<S: Isa>(
        a: Self::Vector<S>,
        b: Self::Vector<S>,
        sum: Self::Vector<S>,
    ) -> Self::Vector<S>;
}

macro_rules! factors {
    ($($type:ty, $vector:ident, $rows:expr, |$a:ident, $b:ident, $sum:ident| $body:expr;)*) => {$(
        impl Factor for $type {
            type Lane = Self;
            type Vector<S: Isa> = S::$vector;

            const ROWS: usize = $rows;

            #[inline(always)]
            fn mul_add<S: Isa>($a: S::$vector, $b: S::$vector, $sum: S::$vector) -> S::$vector {
                $body
            }
        }
    )*};
}

// Integers multiply more slowly, so fewer rows, and so fewer kernels, keep the processor busy.
factors! {
    f32, f32s, ROWS, |a, b, sum| a.mul_add(b, sum);
    f64, f64s, ROWS, |a, b, sum| a.mul_add(b, sum);
    u32, u32s, 3, |a, b, sum| a * b + sum;
    u64, u64s, 3, |a, b, sum| a * b + sum;
}
