//! Primitives defined outside the crate.

use jax::prelude::*;
use jax::primitive::{HostView, HostViewMut, Primitive, bind};
use jax::{ArrayType, Error, ErrorKind, Result, catch};
use jax_workspace::{assert_close, on_each_backend};

/// Multiplies `float64`s by a factor on the host. It has every rule.
#[derive(Clone, Copy, PartialEq)]
pub struct Scale(pub f64);

impl Scale {
    pub fn apply(self, x: &Array) -> Vec<Array> {
        bind(self, &[x])
    }
}

impl Primitive for Scale {
    fn name(&self) -> &str {
        "scale"
    }

    fn result_types(&self, operands: &[ArrayType]) -> Result<Vec<ArrayType>> {
        match operands {
            [x] if x.dtype() == DType::F64 => Ok(operands.to_vec()),
            _ => Err(Error::new(
                ErrorKind::Type,
                format!("needs one float64 array, got {operands:?}"),
            )),
        }
    }

    fn run(&self, operands: &[HostView], results: &mut [HostViewMut]) -> Result<()> {
        assert!(self.0.is_finite(), "the factor is {}", self.0);
        let pairs =
            results[0].as_mut_slice::<f64>()?.iter_mut().zip(operands[0].as_slice::<f64>()?);
        pairs.for_each(|(y, x)| *y = self.0 * x);
        Ok(())
    }

    fn jvp(&self, _: &[Array], _: &[Array], tangents: &[Option<Array>]) -> Option<Vec<Array>> {
        Some(self.apply(tangents[0].as_ref()?))
    }

    fn transpose(&self, _: &[Option<Array>], cotangents: &[Array]) -> Option<Vec<Array>> {
        Some(self.apply(&cotangents[0]))
    }

    fn batch(&self, operands: &[Array], _: &[bool]) -> Option<Vec<Array>> {
        Some(self.apply(&operands[0]))
    }
}

/// The identity, with only some of its methods.
#[derive(Clone, Copy, PartialEq)]
enum Partial {
    Nothing,
    Expansion,
    OnlyJvp,
    WrongJvp,
}

impl Primitive for Partial {
    fn name(&self) -> &str {
        "partial"
    }

    fn result_types(&self, operands: &[ArrayType]) -> Result<Vec<ArrayType>> {
        Ok(operands.to_vec())
    }

    fn expand(&self, operands: &[Array]) -> Option<Vec<Array>> {
        (*self == Self::Expansion).then(|| vec![&operands[0] * array![2.0, 3.0] * &operands[0]])
    }

    fn jvp(&self, _: &[Array], _: &[Array], tangents: &[Option<Array>]) -> Option<Vec<Array>> {
        match self {
            Self::OnlyJvp => Some(bind(*self, &[tangents[0].as_ref()?])),
            Self::WrongJvp => Some(vec![tangents[0].as_ref()?.sum(..)]),
            _ => None,
        }
    }
}

#[test]
fn a_host_kernel_runs_in_loops_and_keeps_its_parameters_apart() {
    on_each_backend(|| {
        let x = array![1.0f64, -2.0];
        for factor in [2.0, 3.0] {
            let cubed = lax::fori_loop(0, 3, x.clone(), |_, x| Scale(factor).apply(&x).remove(0));
            assert_close(&cubed, &[factor.powi(3), -2.0 * factor.powi(3)], 0.0);
            assert_close(&Scale(factor).apply(&x)[0], &[factor, -2.0 * factor], 0.0);
        }
    });
}

#[test]
fn an_expansion_stands_in_for_missing_rules() {
    on_each_backend(|| {
        let f = |x: &Array| bind(Partial::Expansion, &[x])[0].sum(..);
        assert_close(&vmap(grad(f))(&array![[1.0, 1.0], [2.0, -1.0]]), &[4.0, 6.0, 8.0, -6.0], 0.0);
    });
}

#[test]
fn a_missing_rule_names_the_primitive_and_the_method() {
    let x = array![1.0, 2.0];
    let sum = |primitive: Partial| move |x: &Array| bind(primitive, &[x])[0].sum(..);
    on_each_backend(|| {
        for (method, outcome) in [
            ("run", catch(|| sum(Partial::Nothing)(&x).block_until_ready().cloned()).flatten()),
            ("jvp", catch(|| grad(sum(Partial::Nothing))(&x))),
            ("transpose", catch(|| grad(sum(Partial::OnlyJvp))(&x))),
            ("batch", catch(|| vmap(sum(Partial::Nothing))(&x))),
            ("jvp", catch(|| grad(sum(Partial::WrongJvp))(&x))),
        ] {
            let message = outcome.unwrap_err().to_string();
            assert!(
                message.contains("partial") && message.contains(&format!("Primitive::{method}")),
                "{message}"
            );
        }
    });
}

#[test]
fn a_refusal_or_a_panic_is_an_error_and_leaves_the_library_usable() {
    on_each_backend(|| {
        let refusal = catch(|| Scale(2.0).apply(&array![1])).unwrap_err();
        assert_eq!(refusal.message(), "scale: needs one float64 array, got [int32[1]]");
        let panic = catch(|| Scale(f64::INFINITY).apply(&array![1.0f64])[0].to_vec::<f64>())
            .flatten()
            .unwrap_err();
        assert!(panic.message().contains("scale panicked: the factor is inf"), "{panic}");
        assert_close(&Scale(2.0).apply(&array![1.0f64])[0], &[2.0], 0.0);
    });
}
