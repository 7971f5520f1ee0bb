//! Window reductions and their gradients.

use jax::lax::{Padding, Pooling, Window};
use jax::prelude::*;
use jax_workspace::{Dice, assert_arrays_close, assert_close, on_each_backend};
use ndarray::ArrayD;

use super::{Axis, NUMERIC, each, for_each_tap, typed, whole_numbers};

fn window_of(axes: &[Axis]) -> Window {
    Window::new(each(axes, |axis| axis.size))
        .strides(each(axes, |axis| axis.stride))
        .padding(each(axes, |axis| (axis.low, axis.high)))
        .base_dilation(each(axes, |axis| axis.step))
        .window_dilation(each(axes, |axis| axis.dilation))
}

/// The result, and the cotangent of `x` when that of the result is `ct`.
fn pool_by_loop(
    axes: &[Axis],
    pooling: Pooling,
    x: &ArrayD<f64>,
    ct: &ArrayD<f64>,
) -> [ArrayD<f64>; 2] {
    let (identity, combine): (f64, fn(f64, f64) -> f64) = match pooling {
        Pooling::Sum => (0.0, |a, b| a + b),
        Pooling::Max => (f64::NEG_INFINITY, f64::max),
        Pooling::Min => (f64::INFINITY, f64::min),
    };
    let (mut y, mut dx) = (ArrayD::from_elem(ct.shape(), identity), ArrayD::zeros(x.shape()));
    for_each_tap(axes, |window, _, source| y[window] = combine(y[window], x[source]));
    let mut unclaimed = ct.clone();
    for_each_tap(axes, |window, _, source| {
        if pooling == Pooling::Sum {
            dx[source] += ct[window];
        } else if x[source] == y[window] {
            dx[source] += std::mem::take(&mut unclaimed[window]);
        }
    });
    [y, dx]
}

pub(super) const POOLINGS: [Pooling; 3] = [Pooling::Sum, Pooling::Max, Pooling::Min];

#[test]
fn window_reductions_and_their_gradients_match_a_loop() {
    let mut dice = Dice(4);
    let random = (0..18).map(|_| (0..dice.roll(0, 3)).map(|_| Axis::random(&mut dice)).collect());
    let mut cases: Vec<Vec<Axis>> = random.collect();
    let kept = |length| Axis::new(length, 1, 1, 0);
    for (size, stride, padding) in [(2, 2, 0), (3, 3, 1), (3, 2, 1), (6, 5, 0)] {
        let axis = Axis::new(21, size, stride, padding);
        cases.extend([vec![kept(5), axis, axis, kept(19)], vec![kept(70), axis, axis]]);
    }
    cases.push(vec![Axis::new(20_000, 5, 2, 0)]);
    for (axes, pooling) in cases.iter().zip(POOLINGS.iter().cycle()) {
        println!("{pooling:?} of {axes:?}");
        let x = whole_numbers(&mut dice, &each(axes, |axis| axis.length));
        let ct = whole_numbers(&mut dice, &each(axes, Axis::count));
        let [y, dx] = pool_by_loop(axes, *pooling, &x, &ct);
        // The steps on either side are there for the engine to fuse with.
        let pool = |x: &Array| -lax::reduce_window(x * 3.0 - x - x, *pooling, &window_of(axes));
        let both = jit(|(x, ct): &(Array, Array)| {
            let (y, pull_back) = vjp(pool)(x);
            (-y, -pull_back(ct))
        });
        on_each_backend(|| {
            let actual = both(&(typed(&x, DType::F32), typed(&ct, DType::F32)));
            assert_arrays_close(&actual.0, &typed(&y, DType::F32), 0.0);
            assert_arrays_close(&actual.1, &typed(&dx, DType::F32), 0.0);
        });
    }
}

#[test]
fn window_reductions_take_every_numeric_dtype() {
    let window = Window::new([2]).strides([2]).padding([(1, 0)]);
    on_each_backend(|| {
        for dtype in NUMERIC {
            let x = array![3, 1, 4, 5, 2].astype(dtype);
            for (pooling, expected) in POOLINGS.into_iter().zip([[3, 5, 7], [3, 4, 5], [3, 1, 2]]) {
                let expected = Array::from(expected.to_vec()).astype(dtype);
                assert_arrays_close(&lax::reduce_window(&x, pooling, &window), &expected, 0.0);
            }
        }
    });
}

#[test]
fn the_first_of_tied_elements_gets_the_gradient_as_in_jax() {
    let (tiles, overlapping) = (Window::tiles([2, 2]), Window::new([2, 2]));
    let padded = tiles.clone().padding(Padding::Same);
    on_each_backend(|| {
        let x = array![[1.0, 5.0, 5.0, 2.0], [5.0, 1.0, 5.0, 5.0], [0.0, 0.0, 3.0, 3.0]];
        for (pooling, window, expected) in [
            (Pooling::Max, &tiles, [0, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
            (Pooling::Max, &overlapping, [0, 2, 1, 0, 1, 0, 2, 0, 0, 0, 0, 0]),
            (Pooling::Max, &padded, [0, 1, 1, 0, 0, 0, 0, 0, 1, 0, 1, 0]),
            (Pooling::Min, &overlapping, [1, 0, 0, 1, 0, 1, 0, 0, 1, 1, 1, 0]),
        ] {
            let dx = grad_at(&x, |x| lax::reduce_window(x, pooling, window).sum(..));
            assert_close(&dx, &expected.map(f64::from), 0.0);
        }
    });
}

#[test]
fn nan_and_infinities_win_their_windows() {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    on_each_backend(|| {
        let x = Array::from(vec![1.0, nan, nan, 2.0, -infinity, -infinity]);
        let pool = |x: &Array| lax::reduce_window(x, Pooling::Max, &Window::tiles([2]));
        assert_close(&pool(&x), &[nan, nan, -infinity], 0.0);
        assert_close(&grad_at(&x, |x| pool(x).sum(..)), &[0.0, 1.0, 1.0, 0.0, 1.0, 0.0], 0.0);
    });
}
