//! A primitive around a C function: `erfc` from the system's maths library, with its derivative.

use std::f64::consts::FRAC_2_SQRT_PI;

use jax::prelude::*;
use jax::primitive::{HostView, HostViewMut, Primitive, bind};
use jax::{ArrayType, Error, ErrorKind, Modes, Result};

#[allow(unsafe_code, reason = "foreign code is the point of this example")]
// SAFETY: this is the signature in the C standard, and the function takes any `double`.
unsafe extern "C" {
    #[link_name = "erfc"]
    safe fn c_erfc(x: f64) -> f64;
}

#[derive(PartialEq)]
struct Erfc;

fn erfc(x: &Array) -> Array {
    bind(Erfc, &[x]).remove(0)
}

impl Primitive for Erfc {
    fn name(&self) -> &str {
        "c_erfc"
    }

    fn result_types(&self, operands: &[ArrayType]) -> Result<Vec<ArrayType>> {
        match operands {
            [x] if x.dtype() == DType::F64 => Ok(vec![x.clone()]),
            _ => Err(Error::new(ErrorKind::Type, format!("needs float64, got {operands:?}"))),
        }
    }

    fn run(&self, operands: &[HostView], results: &mut [HostViewMut]) -> Result<()> {
        for (y, &x) in results[0].as_mut_slice()?.iter_mut().zip(operands[0].as_slice()?) {
            *y = c_erfc(x);
        }
        Ok(())
    }

    // Reverse mode needs nothing more, since this is made of operations that can be transposed.
    fn jvp(&self, x: &[Array], _: &[Array], dx: &[Option<Array>]) -> Option<Vec<Array>> {
        Some(vec![dx[0].as_ref()? * (-x[0].square()).exp() * -FRAC_2_SQRT_PI])
    }

    fn batch(&self, x: &[Array], _: &[bool]) -> Option<Vec<Array>> {
        Some(vec![erfc(&x[0])])
    }
}

/// The log of the chance that a standard normal number exceeds `x`.
#[jit]
fn log_tail(x: &Array) -> Array {
    (erfc(&(x / 2f64.sqrt())) / 2.0).ln()
}

fn main() -> Result<()> {
    let x = array![0.0f64, 1.0, 10.0];
    println!("{}", make_jaxpr(log_tail)(&x));
    println!("log tail {:.6}", log_tail(&x));
    println!("slope    {:.6}", vmap(grad(log_tail))(&x));
    jax::check_grads(log_tail, &x, 2, Modes::Both)
}
