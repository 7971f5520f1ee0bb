//! Assertions, panics and printing, which happen when the program runs.

use jax::prelude::*;
use jax_workspace::{assert_close, in_child, on_each_backend, printed_by};

use super::error_of;

#[jit]
fn checked(xs: &Array) -> jax::Result<Array> {
    assert_eq!(xs.ndim(), 1, "a vector");
    let mut total = 0.0;
    for (i, x) in xs.enumerate() {
        assert!(x >= 0.0, "element {i} is {x:+07.2}, not {{positive}}");
        if x == 13.0 {
            panic!("unlucky at {}", i);
        }
        total += x.sqrt();
    }
    if total < 10.0 {
        return Ok(total);
    }
    assert_ne!(xs[0], 400.0);
    assert!(total < 1e9, "too large from {} on", xs[0]);
    unreachable!("{:?}", Some(total))
}

#[test]
fn a_failure_has_its_message_its_values_and_its_line() {
    on_each_backend(|| {
        assert_close(&checked(&array![1.0, 4.0]).unwrap(), &[3.0], 0.0);
        for (xs, text, source) in [
            (array![1.0, -2.0, -3.0], "element 1 is -002.00, not {positive}", "assert!(x >= 0.0"),
            (array![1.0, 1.0, 13.0], "unlucky at 2", "panic!(\"unlucky"),
            (array![400.0], "`left != right` failed\n  left: float32[] 400.0", "assert_ne!"),
            (array![100.0], "unreachable code: Some(float32[] 10.0)", "unreachable!"),
            (array![[1.0]], "failed: a vector\n  left: 2\n right: 1", "assert_eq!(xs.ndim()"),
        ] {
            let (message, line) = error_of(checked(&xs), include_str!("effects.rs"));
            assert!(message.contains(text) && line.contains(source), "{message} at {line}");
        }
    });
}

#[test]
fn only_the_lanes_that_reach_an_assertion_can_fail_it() {
    #[traced]
    fn root(x: &Array) -> Array {
        if x < 0.0 {
            return 0.0;
        }
        assert!(x > 0.0);
        x.sqrt()
    }
    #[jit]
    fn slopes(xs: &Array) -> jax::Result<Array> {
        Ok(vmap(grad(root))(xs))
    }
    on_each_backend(|| {
        assert_close(&slopes(&array![-1.0, 4.0]).unwrap(), &[0.0, 0.25], 0.0);
        let error = slopes(&array![-1.0, 0.0]).unwrap_err();
        assert_eq!(error.message(), "assertion failed: x > 0.0");
    });
}

#[test]
fn a_called_function_fails_only_if_the_program_calls_it() {
    #[traced]
    fn reject(x: &Array) {
        panic!("rejected {x}");
    }
    #[jit]
    fn third(xs: &Array) -> Array {
        for length in [2, 3] {
            assert!(xs.shape()[0] >= length, "too short");
        }
        xs[2]
    }
    #[traced]
    fn neither(x: &Array) -> (Array, Array) {
        if x > 25.0 { panic!("high") } else { panic!("low") }
    }
    #[jit]
    fn choose(x: &Array, xs: &Array) -> jax::Result<Array> {
        if x < 0.0 {
            reject(x);
        }
        if x < 10.0 {
            return Ok(xs * x);
        }
        Ok(if x < 20.0 { third(xs) * xs } else { neither(x).0 })
    }
    on_each_backend(|| {
        let call = |x: f32| choose(&Array::from(x), &array![1.0, 2.0]);
        assert_close(&call(3.0).unwrap(), &[3.0, 6.0], 0.0);
        for (x, text) in
            [(-1.0, "rejected -1.0"), (15.0, "too short"), (21.0, "low"), (30.0, "high")]
        {
            assert_eq!(call(x).unwrap_err().message(), text);
        }
    });
}

#[test]
fn an_error_about_a_failed_call_names_the_failure() {
    #[traced]
    fn square(x: &Array) -> Array {
        assert!(x.ndim() == 2, "not a matrix");
        x.matmul(x)
    }
    #[jit]
    fn power(mut x: Array) -> jax::Result<Array> {
        for _ in 0..3 {
            x = square(&x).matmul(x);
        }
        Ok(x)
    }
    let error = power(array![1.0, 2.0]).unwrap_err();
    assert!(error.message().contains("not a matrix"), "{error}");
}

/// A program prints past the test harness, so this test runs itself again and reads the output.
#[test]
fn printing_follows_the_program() {
    #[jit]
    fn noisy(xs: &Array) -> Array {
        let mut total = 0.0;
        for x in xs {
            if x > 1.0 {
                jax::debug::print!("> {x} after {total:>4.1}");
            }
            total += x;
        }
        total
    }
    let (text, _) = printed_by(&mut in_child(|| {
        on_each_backend(|| {
            grad(noisy)(&array![2.0, 1.0, 3.0]).block_until_ready().unwrap();
            vmap(noisy)(&array![[0.0, 5.0], [4.0, 0.0]]).block_until_ready().unwrap();
            let spy = custom_vjp(
                Array::clone,
                |x| (x.clone(), ()),
                |(), dy| {
                    jax::debug::print!("> back {dy}");
                    dy.clone()
                },
            );
            let f = |x: &Array| lax::cond(x.gt(0), || spy(x), || -x);
            grad_at(&array![-1.0, 1.0], |xs| vmap(f)(xs).sum(..)).block_until_ready().unwrap();
        });
    }));
    let lines: Vec<_> = text.lines().filter_map(|line| Some(line.split_once("> ")?.1)).collect();
    let mut expected = Vec::new();
    on_each_backend(|| {
        expected.extend(["2.0 after  0.0", "3.0 after  3.0", "4.0 after  0.0", "5.0 after  0.0"]);
        expected.push("back 1.0");
    });
    assert_eq!(lines, expected);
}
