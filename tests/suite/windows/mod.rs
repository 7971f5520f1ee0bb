//! Convolutions and window reductions, against plain loops and values recorded from JAX.
//!
//! Elements are small whole numbers, so sums are exact in any order and maxima are often tied.

mod convolution;
mod pooling;

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::prelude::*;
use jax::{Modes, check_grads};
use jax_workspace::{Dice, assert_arrays_close, on_each_backend};
use ndarray::{ArrayD, Dimension, indices};

use convolution::elaborate;
use pooling::POOLINGS;

const NUMERIC: [DType; 12] = {
    use DType::*;
    [I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64]
};

/// An axis of `length` elements `step` apart, and windows of `size` elements `dilation` apart.
#[derive(Clone, Copy, Debug)]
struct Axis {
    length: usize,
    size: usize,
    stride: usize,
    step: usize,
    dilation: usize,
    low: isize,
    high: isize,
}

impl Axis {
    fn new(length: usize, size: usize, stride: usize, padding: isize) -> Self {
        Self { length, size, stride, step: 1, dilation: 1, low: padding, high: padding }
    }

    fn random(dice: &mut Dice) -> Self {
        let [stride, step, dilation] = [(); 3].map(|()| dice.roll(0, 3).max(1));
        let [low, high] = [(); 2].map(|()| dice.roll(0, 4) as isize - 1);
        Self { length: dice.roll(2, 7), size: dice.roll(1, 3), stride, step, dilation, low, high }
    }

    fn count(&self) -> usize {
        let padded = ((self.length - 1) * self.step + 1) as isize + self.low + self.high;
        let fits =
            |i: &usize| ((i * self.stride + (self.size - 1) * self.dilation) as isize) < padded;
        (0..).take_while(fits).count()
    }

    /// The index of element `tap` of a window, unless that is padding.
    fn source(&self, window: usize, tap: usize) -> Option<usize> {
        let at = (window * self.stride + tap * self.dilation).checked_add_signed(-self.low)?;
        (at % self.step == 0 && at / self.step < self.length).then_some(at / self.step)
    }
}

fn each<T>(axes: &[Axis], field: fn(&Axis) -> T) -> Vec<T> {
    axes.iter().map(field).collect()
}

/// Visits each element of each window, in row-major order: `(window, tap, source)`.
fn for_each_tap(axes: &[Axis], mut visit: impl FnMut(&[usize], &[usize], &[usize])) {
    for window in indices(each(axes, Axis::count)) {
        for tap in indices(each(axes, |axis| axis.size)) {
            let source = axes.iter().enumerate().map(|(i, axis)| axis.source(window[i], tap[i]));
            if let Some(source) = source.collect::<Option<Vec<_>>>() {
                visit(window.slice(), tap.slice(), &source);
            }
        }
    }
}

fn whole_numbers(dice: &mut Dice, shape: &[usize]) -> ArrayD<f64> {
    ArrayD::from_shape_simple_fn(shape, || dice.roll(0, 6) as f64 - 3.0)
}

fn typed(x: &ArrayD<f64>, dtype: DType) -> Array {
    // Through an integer, so that a value out of range wraps as the arithmetic does.
    let x = Array::from(x.clone());
    if dtype.is_integer() { x.astype(DType::I64) } else { x }.astype(dtype)
}

fn poolings() -> impl Iterator<Item = (Pooling, Window)> {
    let overlapping = Window::new([2, 3]).strides([1, 2]).padding(Padding::Same);
    let windows = [Window::tiles([2, 3]), overlapping.window_dilation([2, 1])];
    POOLINGS.into_iter().flat_map(move |pooling| windows.clone().map(|window| (pooling, window)))
}

#[test]
fn second_derivatives_match_finite_differences() {
    let normal = |seed, shape: &[usize]| random::normal(random::key(seed), (shape, DType::F64));
    let (options, [x, w, _]) = elaborate();
    on_each_backend(|| {
        let convolve = |(x, w): &(Array, Array)| lax::conv_general_dilated(x, w, &options);
        check_grads(convolve, &(normal(0, &x), normal(1, &w)), 2, Modes::Both).unwrap();
        for (pooling, window) in poolings() {
            let pool = |x: &Array| lax::reduce_window(x.sin(), pooling, &window).sin();
            check_grads(pool, &normal(2, &[5, 7]), 2, Modes::Both).unwrap();
        }
    });
}

#[track_caller]
fn assert_maps_like_a_loop(f: impl Fn(&(Array, Array)) -> Array, lanes: (Array, Array)) {
    let batched = vmap(&f)(&lanes);
    for lane in 0..batched.shape()[0] {
        let alone = f(&(lanes.0.get(lane), lanes.1.get(lane)));
        assert_arrays_close(&batched.get(lane), &alone, 0.0);
    }
}

#[test]
fn vmap_of_each_operand_matches_a_loop() {
    let (options, [x, w, _]) = elaborate();
    on_each_backend(|| {
        let mut dice = Dice(5);
        let mut lanes =
            |shape: &[usize]| Array::from(whole_numbers(&mut dice, &[&[3], shape].concat()));
        let (xs, ws) = (lanes(&x), lanes(&w));
        let convolve = |x: &Array, w: &Array| lax::conv_general_dilated(x, w, &options);
        assert_maps_like_a_loop(|(x, w)| convolve(x, w), (xs.clone(), ws.clone()));
        assert_maps_like_a_loop(|(x, _)| convolve(x, &ws.get(0)), (xs.clone(), ws.clone()));
        assert_maps_like_a_loop(|(_, w)| convolve(&xs.get(0), w), (xs.clone(), ws.clone()));
        for (pooling, window) in poolings() {
            let pool = |x: &Array| lax::reduce_window(x, pooling, &window);
            let with_tangent = |(x, t): &(Array, Array)| {
                let (y, dy) = jvp(pool)(x, t);
                y * 100.0 + dy
            };
            assert_maps_like_a_loop(with_tangent, (lanes(&[5, 7]), lanes(&[5, 7])));
        }
    });
}

#[test]
fn bad_arguments_name_their_cause() {
    on_each_backend(|| {
        let refuses = |name: &str, cause: &str, call: &dyn Fn() -> Array| {
            let error = jax::catch(call).unwrap_err();
            assert!(
                error.message().starts_with(name) && error.message().contains(cause),
                "{error}"
            );
        };
        let (x, w, conv) = (jnp::ones([2, 4, 5]), jnp::ones([6, 4, 3]), Conv::new);
        for (options, cause) in [
            (conv().strides([1, 1]), "the strides must be 1 positive numbers, not [1, 1]"),
            (conv().rhs_dilation([0]), "the rhs dilation must be 1 positive numbers, not [0]"),
            (conv().rhs_dilation([usize::MAX]), "at most 2^58"),
            (conv().padding([(isize::MIN, isize::MAX)]), "at most 2^58"),
            (conv().padding([(0, 0), (0, 0)]), "must have 1 pairs, not 2"),
            (conv().padding([(-3, -3)]), "padding cannot give a length of -1"),
            (conv().padding(Padding::Same).lhs_dilation([2]), "needs explicit padding"),
            (conv().layout(("NCHW", "OIHW", "NCHW")), "\"NCHW\" must name 3 axes"),
            (conv().layout(("NCW", "OIW", "NCH")), "\"NCH\" must have each letter of \"NWC\" once"),
            (conv().layout(("NCN", "OIN", "NCN")), "must have each letter"),
            (
                conv().feature_groups(2),
                "4 features must be the kernel's 4 times the 2 feature groups",
            ),
            (conv().feature_groups(0), "not 0 and 1"),
            (conv().feature_groups(2).batch_groups(2), "not 2 and 2"),
            (conv().batch_groups(4), "4 groups must divide the 6 output features"),
            (conv().batch_groups(3), "3 groups must divide the batch of 2"),
        ] {
            refuses("conv_general_dilated", cause, &|| lax::conv_general_dilated(&x, &w, &options));
        }
        for (w, cause) in [
            (w.astype(DType::I32), "one dtype, got float32[2,4,5] and int32[6,4,3]"),
            (jnp::ones([6, 4]), "one rank"),
        ] {
            refuses("conv_transpose", cause, &|| lax::conv_transpose(&x, &w, &conv()));
        }
        for (window, cause) in [
            (Window::new([2, 2]), "must be 3 positive numbers, not [2, 2], got float32[2,4,5]"),
            (Window::new([1, 0, 1]), "must be 3 positive numbers"),
            (Window::new([1; 3]).base_dilation([1, 1, usize::MAX]), "at most 2^58"),
            (Window::new([1; 3]).padding([(0, 0), (0, 0), (-6, 0)]), "a length of -1"),
        ] {
            refuses("reduce_window", cause, &|| lax::reduce_window(&x, Pooling::Max, &window));
        }
    });
}
