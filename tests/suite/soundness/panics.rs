//! A panic in the user's code, wherever the library calls it.

use std::panic::{self, AssertUnwindSafe};

use jax::prelude::*;
use jax::primitive::{HostView, HostViewMut, Primitive, bind};
use jax::{ArrayType, Result, checkpoint, custom_jvp, custom_vjp};
use jax_workspace::{assert_close, on_each_backend};

fn fail<T>() -> T {
    panic!("on purpose")
}

/// The identity, with a panic in the method that it names.
#[derive(PartialEq)]
struct FailsIn(&'static str);

impl FailsIn {
    fn apply(self, x: &Array) -> Array {
        bind(self, &[x]).remove(0)
    }
}

impl Primitive for FailsIn {
    fn name(&self) -> &str {
        self.0
    }

    fn result_types(&self, operands: &[ArrayType]) -> Result<Vec<ArrayType>> {
        if self.0 == "result_types" { fail() } else { Ok(operands.to_vec()) }
    }

    fn run(&self, _: &[HostView], _: &mut [HostViewMut]) -> Result<()> {
        fail()
    }

    fn jvp(&self, _: &[Array], _: &[Array], dx: &[Option<Array>]) -> Option<Vec<Array>> {
        if self.0 == "jvp" { fail() } else { Some(vec![Self(self.0).apply(dx[0].as_ref()?)]) }
    }

    fn transpose(&self, _: &[Option<Array>], _: &[Array]) -> Option<Vec<Array>> {
        fail()
    }

    fn batch(&self, _: &[Array], _: &[bool]) -> Option<Vec<Array>> {
        fail()
    }
}

#[jit]
fn halve_until_small(mut x: Array, failure: &str) -> Array {
    while x.sum(..) > 1.0 {
        if x[0] > 0.0 {
            x = match failure {
                "trace" => fail::<Array>(),
                "kernel" => FailsIn("run").apply(&x),
                _ => x / 2.0,
            };
        }
    }
    x
}

#[test]
fn the_library_is_usable_after_each() {
    let failures: [fn(&Array) -> Array; _] = [
        |x| halve_until_small(x.clone(), "trace"),
        |x| halve_until_small(x.clone(), "kernel"),
        |x| vmap_at(x, |x| grad_at(&x, |_| fail())),
        |x| checkpoint(|_: &Array| fail::<Array>())(x),
        |x| lax::map(x, |x| lax::switch(x.astype(DType::I32), 2, |_| fail())),
        |x| lax::reduce(x, &Array::from(0.0f32), &[0], |_, _| fail()),
        |x| jnp::apply_over_axes(|_, _| fail(), x, 0),
        |x| jax::config::X64.with(true, || jit(|_: &Array| fail())(x)),
        |x| grad_at(x, |x| custom_jvp(Array::clone, |_, _, _| fail())(x).sum(..)),
        |x| grad_at(x, |x| custom_vjp(Array::clone, |_| fail(), |(), dy| dy.clone())(x).sum(..)),
        |x| {
            grad_at(x, |x| custom_vjp(Array::clone, |x| (x.clone(), ()), |(), _| fail())(x).sum(..))
        },
        |x| FailsIn("result_types").apply(x),
        |x| grad_at(x, |x| FailsIn("jvp").apply(x).sum(..)),
        |x| grad_at(x, |x| FailsIn("transpose").apply(x).sum(..)),
        |x| vmap_at(x, |x| FailsIn("batch").apply(&x)),
    ];
    on_each_backend(|| {
        let x = array![1.0, 2.0];
        for (row, failure) in failures.iter().enumerate() {
            let payload = panic::catch_unwind(AssertUnwindSafe(|| failure(&x))).unwrap_err();
            let message = super::message_of(&*payload);
            assert!(message.contains("on purpose"), "row {row}: {message}");
            assert_eq!(jnp::zeros(1).to_vec::<f32>().unwrap(), [0.0]);
            assert_close(&halve_until_small(x.clone(), ""), &[0.25, 0.5], 0.0);
            assert_close(&grad_at(&x, |x| x.dot(x)), &[2.0, 4.0], 0.0);
        }
    });
}
