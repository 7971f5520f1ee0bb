//! The functions of one number, for machine code to call.

use fearless_simd::prelude::*;

use crate::ElementType;
use crate::lanes::{Isa, for_isa, vectorized};
use crate::vector::Target;
use crate::vector::Unary;

/// The address of an `extern "C" fn(T) -> T` that computes `function` on `f32` or `f64`, where
/// that takes more than an instruction.
pub fn scalar_function(function: Unary, element: ElementType) -> Option<*const ()> {
    macro_rules! table {
        ($($name:ident $narrow:ident $wide:path,)*) => {
            match (function, element) {
                $(
                    (Unary::$name, ElementType::F32) => {
                        extern "C" fn first_lane<S: Isa + Target>(x: f32) -> f32 {
                            // SAFETY: only an instruction set that the processor has is chosen.
                            unsafe { vectorized!(simd = S => super::$narrow::<S>(S::f32s::splat(simd, x))[0]) }
                        }
                        Some(for_isa!(S => first_lane::<S> as *const ()))
                    }
                    (Unary::$name, ElementType::F64) => {
                        extern "C" fn wide(x: f64) -> f64 {
                            $wide(x)
                        }
                        Some(wide as *const ())
                    }
                )*
                _ => None,
            }
        };
    }
    table! {
        Exp exp libm::exp,
        Expm1 expm1 libm::expm1,
        Log log libm::log,
        Log1p log1p libm::log1p,
        Tanh tanh libm::tanh,
        Sin sin libm::sin,
        Cos cos libm::cos,
        Erf erf libm::erf,
        ErfInv erf_inv super::erf_inv_f64,
    }
}
