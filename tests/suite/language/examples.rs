//! The functions that introduce the library.

use jax::prelude::*;
use jax_workspace::{assert_close, on_each_backend};

use super::count;

#[derive(Tree, Clone)]
struct Layer {
    w: Array,
    b: Array,
}

#[jit]
fn loss(layers: &[Layer], x: &Array, y: &Array) -> Array {
    let mut h = x.clone();
    for layer in layers {
        h = (h.matmul(layer.w) + layer.b).tanh();
    }
    ((h - y) * (h - y)).mean(..)
}

#[jit]
fn step(layers: Vec<Layer>, x: &Array, y: &Array, rate: f32) -> (Vec<Layer>, Array) {
    let (value, grads) = value_and_grad(|l: &Vec<Layer>| loss(l, x, y))(&layers);
    (tree::map2(&layers, &grads, |p, g| p - rate * g), value)
}

#[jit]
fn smooth(xs: &Array) -> Array {
    let mut level = 0.0;
    for x in xs {
        level = 0.9 * level + 0.1 * x;
        level
    }
}

#[jit]
fn collatz(mut n: Array) -> Array {
    let mut steps = 0;
    while n != 1 {
        n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
        steps += 1;
    }
    steps
}

#[test]
fn a_training_step_follows_the_gradient() {
    let (w, b, x, y, rate) = (0.5, 0.1, 2.0, 1.0, 0.25);
    let h = f64::tanh(w * x + b);
    let slope = 2.0 * (h - y) * (1.0 - h * h);
    on_each_backend(|| {
        let layers = vec![Layer { w: array![[0.5]], b: array![0.1] }];
        let (layers, value) = step(layers, &array![[2.0]], &array![[1.0]], 0.25);
        assert_close(&value, &[(h - y) * (h - y)], 1e-6);
        assert_close(&layers[0].w, &[w - rate * slope * x], 1e-6);
        assert_close(&layers[0].b, &[b - rate * slope], 1e-6);
    });
}

#[test]
fn a_loop_over_an_array_is_one_scan_that_stacks_its_tail() {
    on_each_backend(|| assert_close(&smooth(&array![10.0, 20.0, 0.0]), &[1.0, 2.9, 2.61], 1e-6));
    assert_eq!(count("scan", smooth, &jnp::zeros([1000])), 1);
}

#[test]
fn a_while_on_an_array_is_one_while() {
    on_each_backend(|| {
        assert_close(&collatz(27.into()), &[111.0], 0.0);
        assert_close(&vmap_at(array![1, 6, 7], collatz), &[0.0, 8.0, 16.0], 0.0);
    });
    let counts = ["while", "cond"].map(|op| count(op, |n: &Array| collatz(n.clone()), &27.into()));
    assert_eq!(counts, [1, 1]);
}
