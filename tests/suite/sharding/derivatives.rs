//! Derivatives of maps over devices, taken outside them and inside them.

use jax::prelude::*;
use jax::sharding::{pmap, shard_map, spec};
use jax_workspace::{assert_arrays_close, assert_close, engine};

use super::{counting, line, on_four_devices, square};

/// A function of a device's row and of replicated weights, and the same for all the rows at once.
type Pair = [fn(&Array, &Array) -> Array; 2];

#[traced]
fn with_control_flow(x: &Array, w: &Array, sum: fn(&Array) -> Array) -> Array {
    let mut y = w + x * 0.0;
    for _ in 0..2 {
        y = (sum(&(x * y)) * 0.3).sin() + x;
    }
    while sum(&y.abs()).max(..) < 20.0 {
        y = y * 1.5 + sum(&(y * w)).tanh();
    }
    if w[0] > 0.0 { sum(&y.cos()) * x } else { y }
}

#[test]
fn derivatives_outside_a_map_are_those_of_the_same_function_on_whole_arrays() {
    #[traced]
    fn by_device(x: &Array, w: &Array) -> Array {
        if x[(0, 0)] > 0.5 { x * w.exp() } else { x.sin() * w }
    }
    let pairs: [Pair; _] = [
        [
            |x, w| {
                lax::psum(x * w, "i").sin() * x + lax::pmean(w.exp(), "i") * lax::pmax(x * w, "i")
            },
            |x, w| (x * w).sum(Keep(0)).sin() * x + w.exp() * (x * w).max(Keep(0)),
        ],
        [
            |x, w| {
                let all = lax::all_gather_tiled(x, "i", 0);
                lax::psum_scatter_tiled(all.sin() * x, "i", 0)
                    * lax::ppermute(x * w, "i", [(0, 1), (1, 2), (2, 3), (3, 0)])
            },
            |x, w| x.sin() * x.sum(Keep(0)) * jnp::roll(x * w, 1, 0),
        ],
        [
            |x, w| with_control_flow(x, w, |y| lax::psum(y, "i")),
            |x, w| with_control_flow(x, w, |y| y.sum(Keep(0))),
        ],
        [by_device, |x, w| jnp::where_(x.get((.., ..1)).gt(0.5), x * w.exp(), x.sin() * w)],
    ];
    on_four_devices(|| {
        let point = (counting(4, 2).sin(), array![0.5, -0.25]);
        for (position, [local, whole]) in pairs.into_iter().enumerate() {
            let mapped =
                shard_map(line(), [spec("i"), spec(())], [spec("i")], |(x, w): &(Array, Array)| {
                    local(x, w)
                });
            let derivatives = |f: &dyn Fn(&(Array, Array)) -> Array, point: &(Array, Array)| {
                let slopes = grad(|point: &(Array, Array)| (f(point) * counting(4, 2)).sum(..));
                let curvature = grad(|point: &(Array, Array)| slopes(point).1.square().sum(..));
                let all = |point: &(Array, Array)| {
                    let second = (position != 2).then(|| curvature(point));
                    jax::ravel_tree(&(jvp(f)(point, point), slopes(point), second))
                };
                jit(all)(point)
            };
            let expected = derivatives(&|(x, w)| whole(x, w), &jax::device_put(&point, &engine())?);
            assert_arrays_close(&derivatives(&mapped, &point), &expected, 1e-3);
        }
        Ok(())
    });
}

#[test]
fn a_replicated_result_counts_once() {
    on_four_devices(|| {
        let product =
            shard_map(square(), [spec("a"), spec(())], [spec(())], |(x, w): &(Array, Array)| {
                lax::psum((x * w).sum(..), "a") + w.square()
            });
        let (dx, dw) = grad(product)(&(array![1.0, 2.0], Array::from(5.0f32)));
        assert_close(&dx, &[5.0, 5.0], 0.0);
        assert_close(&dw, &[13.0], 0.0);
        Ok(())
    });
}

/// Each device has one of 1, 2, 3 and 4, and all have `w`, which is 2.
fn gradients_inside(x: &Array, w: &Array) -> Array {
    let clipped = custom_vjp(Array::clone, |y| (y.clone(), ()), |(), dy| dy.clip(-5.0, 5.0));
    let slopes = [
        grad_at(w, |w| lax::psum(w * x, "i")),
        grad_at(w, |w| w * x),
        grad_at(&lax::pvary(w, "i"), |w| w * x),
        grad_at(x, |x| lax::psum(x * x, "i")),
        grad_at(w, |w| lax::pmean(w * x, "i") + w * w),
        grad_at(w, |w| clipped(w) * x),
        grad_at(w, |w| grad_at(w, |w| lax::psum(w * w * x, "i"))),
        jacrev(|w: &Array| lax::psum(w * x, "i"))(w),
        vjp(|w: &Array| lax::psum(w * x, "i"))(w).1(w),
    ];
    jnp::stack(slopes, 0)
}

#[test]
fn gradients_inside_a_map_are_those_of_jax() {
    on_four_devices(|| {
        let (x, w) = (array![1.0, 2.0, 3.0, 4.0], Array::from(2.0f32));
        let on_blocks = |x: &Array| gradients_inside(&x.get(0), &w).reshape([1, -1]);
        let slopes = shard_map(line(), [spec("i")], [spec("i")], on_blocks)(&x);
        let own = |x: f64| [10.0, 10.0, x, 2.0 * x, 6.5, 5.0, 20.0, 10.0, 20.0];
        assert_close(&slopes, [1.0, 2.0, 3.0, 4.0].map(own).as_flattened(), 0.0);

        let slopes = pmap("i", |x: &Array| gradients_inside(x, &w))(&x);
        let own = |x: f64| [4.0 * x, x, x, 8.0 * x, x + 4.0, x, 8.0 * x, 4.0 * x, 8.0 * x];
        assert_close(&slopes, [1.0, 2.0, 3.0, 4.0].map(own).as_flattened(), 0.0);
        Ok(())
    });
}

#[test]
fn a_loop_in_a_map_keeps_its_weights_replicated() {
    #[traced]
    fn descend(x: &Array) -> Array {
        let mut w = jnp::zeros(());
        for _ in 0..2 {
            w -= 0.25 * grad_at(&w, |w| lax::pmean((x - w).square().sum(..), "i"));
        }
        w
    }
    on_four_devices(|| {
        // Each step halves the distance to the mean.
        let fitted = shard_map(line(), [spec("i")], [spec(())], descend);
        let (w, slopes) = value_and_grad(fitted)(&array![1.0, 2.0, 3.0, 10.0]);
        assert_close(&w, &[3.0], 0.0);
        assert_close(&slopes, &[0.1875; 4], 0.0);

        let clipped = custom_vjp(Array::clone, |y| (y.clone(), ()), |(), dy| dy.clip(-5.0, 5.0));
        let total = |w: &Array| {
            let local = |x: &Array| lax::psum((clipped(w) * x).sum(..), "i");
            shard_map(line(), [spec("i")], [spec(())], local)(&array![1.0, 2.0, 3.0, 4.0])
        };
        assert_close(&grad(total)(&w), &[5.0], 0.0);
        Ok(())
    });
}
