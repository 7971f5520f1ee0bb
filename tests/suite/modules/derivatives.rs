//! A stored function keeps the derivatives that its author gave it.

use std::slice;

use jax::prelude::*;
use jax::primitive::{Primitive, bind};
use jax::{ArrayType, Complex, Module, custom_jvp, custom_vjp};
use jax_workspace::{assert_close, on_each_backend};

use super::text_of;
use crate::transforms::laws;

fn as_function(module: Module) -> impl Fn(&Array) -> Array {
    move |x| module.call(slice::from_ref(x)).unwrap().remove(0)
}

fn reloaded(f: impl Fn(&Array) -> Array, like: &Array) -> impl Fn(&Array) -> Array {
    as_function(laws::reloaded(&|x| vec![f(&x[0])], slice::from_ref(like)).unwrap())
}

fn slope(f: impl Fn(&Array) -> Array) -> impl Fn(&Array) -> Array {
    move |x| grad_at(x, |x| f(x).sum(..))
}

/// The source of `rules.mlir`, which has every composite that steers a derivative.
fn steered(x: &Array) -> Array {
    let [a, b, c] = [0, 1, 2].map(|index| x.get(index));
    let rounded = custom_jvp(|b: &Array| b.round() * &a, |b, _, db| db * b * b);
    let clipped = custom_vjp(|c: &Array| c * 2, |c| (c * 2, c.clone()), |c, dy| dy.minimum(c));
    jnp::stack([&a * lax::stop_gradient(&a), rounded(&b), clipped(&c) * 10], 0)
}

#[test]
fn rules_survive_the_text() {
    let x = &array![3.0, 1.25, 4.0];
    let released = as_function(Module::from_stablehlo(&text_of("rules.mlir")).unwrap());
    let loaded: [&dyn Fn(&Array) -> Array; 2] = [&reloaded(steered, x), &released];
    on_each_backend(|| {
        for f in loaded {
            assert_close(&f(x), &[9.0, 3.0, 80.0], 0.0);
            assert_close(&slope(f)(x), &[4.0, 1.5625, 4.0], 0.0);
            assert_close(&slope(slope(f))(x), &[0.0, 2.5, 1.0], 0.0);
            assert_close(&vmap(slope(f))(&x.expand_dims(0)), &[4.0, 1.5625, 4.0], 0.0);
        }
    });
}

#[test]
fn rules_keep_their_own_large_constants() {
    let table = || Array::from(Vec::from_iter((0..1000).map(|i| i as f32)));
    let (x, expected) = (&jnp::ones([1000]), Vec::from_iter((0..1000).map(f64::from)));
    let forward = custom_jvp(|x: &Array| x + table(), |_, _, dx| dx * table());
    let reverse = custom_vjp(|x: &Array| x + table(), |x| (x + table(), ()), |(), dy| dy * table());
    assert_close(&slope(reloaded(forward, x))(x), &expected, 0.0);
    assert_close(&slope(reloaded(reverse, x))(x), &expected, 0.0);
}

#[test]
fn complex_functions_keep_their_slopes_on_the_axes() {
    let z = &Array::from(vec![Complex::new(0f32, 0.0), Complex::new(0.0, 2.0)]);
    let (magnitude, sine) = (reloaded(|z| z.abs(), z), reloaded(|z| jnp::real(z.sin()), z));
    assert_close(&jnp::imag(slope(magnitude)(z)), &[0.0, -1.0], 0.0);
    assert_close(&jnp::real(slope(sine)(z)), &[1.0, 2f64.cosh()], 1e-6);
}

/// `exp` to a few digits. Its expansion has no slope.
#[derive(PartialEq)]
struct SteppedExp;

impl Primitive for SteppedExp {
    fn name(&self) -> &str {
        "stepped_exp"
    }

    fn result_types(&self, operands: &[ArrayType]) -> jax::Result<Vec<ArrayType>> {
        Ok(operands.to_vec())
    }

    fn expand(&self, operands: &[Array]) -> Option<Vec<Array>> {
        Some(vec![(operands[0].exp() * 4).round() / 4])
    }

    fn jvp(&self, x: &[Array], _: &[Array], tangents: &[Option<Array>]) -> Option<Vec<Array>> {
        Some(vec![tangents[0].as_ref()? * &bind(Self, &[&x[0]])[0]])
    }
}

#[test]
fn a_primitive_keeps_a_rule_that_applies_it_again() {
    let x = &array![1.0];
    let f = reloaded(|x| bind(SteppedExp, &[x]).remove(0), x);
    assert_close(&slope(&f)(x), &[2.75], 0.0);
    assert_close(&slope(slope(slope(slope(&f))))(x), &[2.75], 0.0);
}

/// Doubles a number by way of its magnitude, which is not linear.
#[derive(PartialEq)]
struct Double;

impl Primitive for Double {
    fn name(&self) -> &str {
        "double"
    }

    fn result_types(&self, operands: &[ArrayType]) -> jax::Result<Vec<ArrayType>> {
        Ok(operands.to_vec())
    }

    fn expand(&self, operands: &[Array]) -> Option<Vec<Array>> {
        Some(vec![operands[0].sign() * operands[0].abs() * 2])
    }

    fn jvp(&self, _: &[Array], _: &[Array], tangents: &[Option<Array>]) -> Option<Vec<Array>> {
        Some(bind(Self, &[tangents[0].as_ref()?]))
    }

    fn transpose(&self, _: &[Option<Array>], cotangents: &[Array]) -> Option<Vec<Array>> {
        Some(bind(Self, &[&cotangents[0]]))
    }
}

#[test]
fn a_primitive_keeps_its_transposition_rule() {
    let x = &array![1.0, -3.0];
    let once = reloaded(|x| bind(Double, &[x])[0].square(), x);
    let twice = reloaded(&once, x);
    let loaded: [&dyn Fn(&Array) -> Array; 2] = [&once, &twice];
    for f in loaded {
        let along = |x: &Array| jvp(f)(x, &jnp::ones_like(x)).1;
        for first in [&slope(f) as &dyn Fn(&Array) -> Array, &along] {
            assert_close(&first(x), &[8.0, -24.0], 0.0);
            assert_close(&slope(first)(x), &[8.0, 8.0], 0.0);
        }
        assert_close(&slope(vmap(f))(&x.expand_dims(0)), &[8.0, -24.0], 0.0);
        assert_close(&jacfwd(f)(x), &[8.0, 0.0, 0.0, -24.0], 0.0);
    }
}

#[test]
fn a_rule_that_cannot_be_stored_fails_only_the_derivative() {
    let x = &jnp::eye(2);
    let with_host_rule = custom_jvp(|x: &Array| x * 2, |x, _, dx| dx * linalg::eigvals(x).abs());
    let f = reloaded(with_host_rule, x);
    assert_close(&f(x), &[2.0, 0.0, 0.0, 2.0], 0.0);
    let error = jax::catch(|| slope(&f)(x)).unwrap_err();
    assert!(error.message().contains("`export` left it out"), "{error}");
}

#[test]
fn a_rule_that_does_not_fit_is_refused() {
    let text = text_of("rules.mlir");
    let faults = [
        ("jax_rust_rule = \"rule1\"", "jax_rust_rule = \"absent\"", "there is no function @absent"),
        ("jax_rust_rule = \"rule1\"", "jax_rust_rule = \"main\"", "@main calls itself"),
        ("jax_rust_rule = \"rule1\"", "jax_rust_rule = \"rule2\"", "a custom rule must take"),
        ("[1], jax_rust_rule", "[9], jax_rust_rule", "at most the number of operands"),
    ];
    for (right, wrong, cause) in faults {
        let error = Module::from_stablehlo(&text.replace(right, wrong)).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
}
