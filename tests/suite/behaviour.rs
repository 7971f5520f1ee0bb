//! The behaviours of JAX's arrays that define this library, eagerly and under `#[jit]`.

use jax::config::{NARROW_X64, X64};
use jax::jnp::Mode;
use jax::prelude::*;
use jax_workspace::{in_child, on_each_backend, printed_by};

/// Runs a program of `x` and `m` in both ways on each back end. The result, as its type and then
/// its elements, must be `expected`. Where brackets are used, the eager form is given separately.
macro_rules! check {
    (|$x:ident, $m:ident| $program:expr => $expected:expr) => {
        check!(|$x, $m| $program, $program => $expected)
    };
    (|$x:ident, $m:ident| $eager:expr, $compiled:expr => $expected:expr) => {{
        #[jit]
        fn compiled($x: &Array, $m: &Array) -> Array {
            $compiled
        }
        on_each_backend(|| {
            let ($x, $m) = (&jnp::arange(10), &jnp::arange(9.0).reshape([3, 3]));
            assert_eq!(format!("{:?}", $eager), $expected, "eagerly");
            assert_eq!(format!("{:?}", compiled($x, $m)), $expected, "compiled");
            assert_eq!($x.to_string(), "[0 1 2 3 4 5 6 7 8 9]", "no program changes its input");
        })
    }};
}

#[test]
fn products_sums_and_slices() {
    check!(|_x, m| m.matmul(jnp::ones([3])) => "float32[3] [ 3. 12. 21.]");
    check!(|_x, m| m.sum(0) => "float32[3] [ 9. 12. 15.]");
    check!(|_x, m| m.get((1, ..2)), m[(1, ..2)] => "float32[2] [3. 4.]");
    check!(|_x, m| m.clone() => "float32[3,3]\n[[0. 1. 2.]\n [3. 4. 5.]\n [6. 7. 8.]]");
    check!(|_x, _m| jnp::sum(array![1, 2, 3], ..) => "int32[] 6");
}

#[test]
fn an_update_makes_a_new_array() {
    check!(|x, _m| x.at(0).set(10), x.at[0].set(10) => "int32[10] [10  1  2  3  4  5  6  7  8  9]");
    check!(|x, _m| x.at(3).add(100), x.at[3].add(100)
        => "int32[10] [  0   1   2 103   4   5   6   7   8   9]");
    check!(|x, _m| x.at(3).multiply(2), x.at[3].multiply(2) => "int32[10] [0 1 2 6 4 5 6 7 8 9]");
    check!(|x, _m| x.at(3).min(1), x.at[3].min(1) => "int32[10] [0 1 2 1 4 5 6 7 8 9]");
    check!(|x, _m| x.at(..3).max(5), x.at[..3].max(5) => "int32[10] [5 5 5 3 4 5 6 7 8 9]");
}

/// With a copy of the array for each update, this would move four terabytes and never finish.
#[test]
fn an_update_in_a_compiled_loop_is_done_in_place() {
    const LENGTH: i32 = 1 << 20;

    #[jit]
    fn count_up(mut x: Array) -> Array {
        for i in 1..LENGTH {
            x = x.at[i].set(x[i - 1] + 1);
        }
        x
    }
    on_each_backend(|| {
        let counted = count_up(jnp::full(LENGTH, 0).astype(DType::I32));
        assert!(counted.to_vec::<i32>().unwrap().into_iter().eq(0..LENGTH));
    });
}

#[test]
fn a_read_out_of_range_clamps_and_a_write_is_dropped() {
    check!(|x, _m| x.get(11), x[11] => "int32[] 9");
    check!(|x, _m| x.at(11).mode(Mode::Clip).get() => "int32[] 9");
    check!(|x, _m| x.at(11).fill_value(-1).get() => "int32[] -1");
    check!(|x, _m| x.at(11).mode(Mode::Drop).get() => "int32[] -2147483648");
    check!(|_x, m| m.at(3).mode(Mode::Fill).get() => "float32[3] [nan nan nan]");
    check!(|x, _m| x.at(11).set(99), x.at[11].set(99) => "int32[10] [0 1 2 3 4 5 6 7 8 9]");
    check!(|x, _m| x.at(11).mode(Mode::Clip).set(0) => "int32[10] [0 1 2 3 4 5 6 7 8 0]");
}

#[test]
fn the_default_width_is_a_setting() {
    for (x64, expected) in [(false, "float32[2] [1. 2.]"), (true, "float64[2] [1. 2.]")] {
        X64.with(x64, || check!(|_x, _m| array![1.0, 2.0] => expected));
    }
}

#[test]
fn float64_is_granted_unless_narrowing_is_set() {
    for (narrow, expected) in [(false, "float64[] 45.0"), (true, "float32[] 45.0")] {
        NARROW_X64.with(narrow, || check!(|x, _m| x.astype(DType::F64).sum(..) => expected));
    }
}

#[test]
fn narrowing_is_warned_of() {
    let (_, text) = printed_by(&mut in_child(float64_is_granted_unless_narrowing_is_set));
    assert!(text.contains("float64 is narrowed to float32"), "{text}");
}

#[test]
fn an_ndarray_is_an_operand() {
    check!(|_x, _m| (jnp::sin(ndarray::array![0.5f32, 2.0]) * 100).round() => "float32[2] [48. 91.]");
}

#[test]
fn jnp_promotes() {
    check!(|_x, _m| jnp::arange(3) + 1.5 => "float32[3] [1.5 2.5 3.5]");
    check!(|_x, _m| jnp::add(1, 1.0) => "float32[] 2.0");
    check!(|_x, _m| Array::from(jnp::add(1, 1.0).is_weak()) => "bool[] True");
    check!(|x, _m| jnp::sin(x).eq(lax::sin(x.astype(DType::F32))).all(..) => "bool[] True");
    check!(|x, _m| jnp::sin(x.get(..1)) => "float32[1] [0.]");
}

#[test]
#[should_panic(expected = "got int32[] and float32[]; `jnp::add` promotes them")]
fn lax_does_not_promote() {
    let _ = lax::add(1, 1.0);
}

#[test]
fn lax_does_not_promote_under_jit() {
    #[jit]
    fn add() -> jax::Result<Array> {
        Ok(lax::add(1, 1.0))
    }
    let message = add().unwrap_err().to_string();
    assert!(message.contains("got int32[] and float32[]; `jnp::add` promotes them"), "{message}");
}
