//! A mistake names the caller's line and the types that it gave.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jax::prelude::*;

#[track_caller]
fn assert_reported(line: u32, parts: &[&str], run: &dyn Fn() -> Array) {
    let panic = catch_unwind(AssertUnwindSafe(run)).expect_err("the mistake is found");
    let message = panic.downcast_ref::<String>().expect("the panic has a message");
    for part in parts.iter().chain([&format!("{}:{line}:", file!()).as_str()]) {
        assert!(message.contains(part), "`{part}` is not in: {message}");
    }
}

/// Runs an expression of a `float32[2,3]` and an `int32[4]` eagerly and under `#[jit]`.
macro_rules! check {
    (|$m:ident, $v:ident| $mistake:expr, $($part:expr),*) => {{
        #[jit]
        fn compiled($m: &Array, $v: &Array) -> Array {
            $mistake
        }
        let ($m, $v) = (&jnp::ones([2, 3]), &jnp::arange(4));
        assert_reported(line!(), &[$($part),*], &|| $mistake);
        assert_reported(line!(), &[$($part),*], &|| compiled($m, $v));
    }};
}

const BOTH: [&str; 2] = ["float32[2,3]", "int32[4]"];

#[test]
fn operands_that_do_not_fit() {
    let [m, v] = BOTH;
    check!(|x, y| x + y, "add", m, v);
    check!(|x, y| x.lt(y), "less", m, v);
    check!(|x, y| x.sum(..).min(y.size()), "axis 4", "`minimum`");
    check!(|x, y| x.matmul(y), "matmul", m, v);
    check!(|x, y| x.dot(y), "dot", m, v);
    check!(|x, y| jnp::where_(y, x, 0.0), "where", m, v);
    check!(|x, y| jnp::concatenate([x, y], 0), "concatenate", m, v);
    check!(|x, y| jnp::stack([x, y], 0), "stack", m, v);
    check!(|x, y| x.clip(y, 9), m, v);
    check!(|x, y| x.at(..).set(y), m, v);
    check!(|x, y| lax::add(x, y), "lax::add", m, v);
    check!(|x, y| x << y, m, v);
}

#[test]
fn axes_shapes_and_indices_that_do_not_fit() {
    let [m, v] = BOTH;
    check!(|x, y| x.reshape(y.shape()), "reshape", m, "[4]");
    check!(|x, y| y.broadcast_to(x.shape()), v, "[2,3]");
    check!(|x, y| x.sum(y.size()), "sum", "axis 4", m);
    check!(|x, y| x.sort(y.size()), "sort", "axis 4", m);
    check!(|x, y| jnp::take_along_axis(x, y, 2), "take_along_axis", "axis 2", m);
    check!(|x, y| nn::softmax(x, y.size()), "axis 4", m);
    check!(|x, y| x.get((y, 0, 0)), "3 indices", m);
    check!(|x, _y| random::choice(random::key(0), x.sum(..), 1), "choice", "float32[]");
    check!(|x, y| y.get(x), "integer", m);
    fn along(axis: usize) -> jnp::UniqueOptions {
        jnp::UniqueOptions { axis: Some(axis as isize), ..3.into() }
    }
    check!(|x, y| jnp::unique_with(x, along(y.size())), "unique", "axis 4", m);
}
