//! What JAX needs `lax` for, and cases that other converters of control flow have got wrong.

use jax::prelude::*;
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend};

use super::count;

#[test]
fn a_branch_on_data_is_one_cond() {
    #[jit]
    fn upright(x: &Array) -> Array {
        if x.sum(..) > 0.0 {
            return x;
        }
        -x
    }
    assert_eq!(count("cond", upright, &array![1.0, 2.0]), 1);
    on_each_backend(|| {
        assert_close(&upright(&array![2.0, -1.0]), &[2.0, -1.0], 0.0);
        assert_close(&vmap(upright)(&array![[2.0, -1.0], [1.0, -2.0]]), &[2., -1., -1., 2.], 0.0);
    });
}

#[test]
fn a_long_loop_is_one_scan_whatever_its_length() {
    fn step(state: Array, x: Array) -> Array {
        state + x.square()
    }
    #[jit]
    fn run(xs: &Array) -> Array {
        let mut state = Array::from(0.0);
        for x in xs {
            state = step(state, x);
        }
        state
    }
    let graph = |length: usize| make_jaxpr(run)(&jnp::zeros([length])).primitives();
    assert_eq!(graph(10), graph(1_000_000));
    assert_eq!(count("scan", run, &jnp::zeros([10])), 1);
    on_each_backend(|| assert_close(&run(&array![2.0, 3.0, 4.0]), &[29.0], 0.0));
}

#[test]
fn a_return_in_a_mapped_function_is_kept() {
    #[jit]
    fn each(xs: &Array) -> Array {
        let one = |x: Array| {
            if x < 0 {
                return -x;
            }
            x + 100
        };
        for x in xs {
            one(x)
        }
    }
    on_each_backend(|| assert_arrays_close(&each(&array![-4, 4]), &array![4, 104], 0.0));
}

#[test]
fn a_break_leaves_the_inner_loop_whichever_is_traced() {
    macro_rules! triangle {
        ($(#[$outer:ident])? outer $(#[$inner:ident])? inner) => {{
            #[jit]
            fn triangle(mut total: Array) -> Array {
                $(#[$outer])?
                for i in 0..4 {
                    $(#[$inner])?
                    for j in 0..5 {
                        if j > i {
                            break;
                        }
                        total += j;
                    }
                }
                total
            }
            triangle(array![0])
        }};
    }
    on_each_backend(|| {
        assert_close(&triangle!(outer inner), &[10.0], 0.0);
        assert_close(&triangle!(outer #[unroll] inner), &[10.0], 0.0);
        assert_close(&triangle!(#[unroll] outer inner), &[10.0], 0.0);
    });
}

#[test]
fn the_lines_that_compile_errors_suggest_work() {
    #[jit]
    fn fixed(mut x: Array) -> Vec<Array> {
        x = x.at[0].subtract(5);
        x = x.at[1..].unique_indices().multiply(2);
        let (kept, packed) = (jnp::where_(x > 0, x, 0), x[jnp::argsort(!(x > 0), 0)]);
        vec![kept, packed, x[1..-1]]
    }
    on_each_backend(|| {
        let expected = [array![0, 4, 0, 8], array![4, 8, -4, -6], array![4, -6]];
        for (actual, expected) in fixed(array![1, 2, -3, 4]).iter().zip(&expected) {
            assert_arrays_close(actual, expected, 0.0);
        }
    });
}

#[test]
fn a_training_step_takes_trees_and_a_key_and_gives_metrics() {
    #[derive(Tree, Clone)]
    struct State {
        weight: Array,
        momentum: Array,
    }
    #[jit]
    fn step(mut state: State, key: Key, rate: f32) -> (State, Array, Array) {
        let x = random::normal(key, [4]);
        let loss = |w: &Array| {
            let errors = w * x - 2.0 * x;
            (errors.square().mean(..), errors.abs().max(..))
        };
        let ((loss, worst), slope) = jax::value_and_grad_with_aux(loss)(&state.weight);
        state.momentum = 0.5 * state.momentum + slope;
        state.weight -= rate * state.momentum;
        (state, loss, worst)
    }
    on_each_backend(|| {
        let x = random::normal(random::key(3), [4]).to_vec::<f32>().unwrap();
        let power = x.iter().map(|&x| f64::from(x * x)).sum::<f64>() / 4.0;
        let largest = x.iter().map(|&x| f64::from(x.abs())).fold(0.0, f64::max);
        let state = State { weight: array![3.0], momentum: array![1.0] };
        let (state, loss, worst) = step(state, random::key(3), 0.25);
        assert_close(&loss, &[power], 1e-5);
        assert_close(&worst, &[largest], 1e-5);
        assert_close(&state.weight, &[3.0 - 0.25 * (0.5 + 2.0 * power)], 1e-5);
    });
}
