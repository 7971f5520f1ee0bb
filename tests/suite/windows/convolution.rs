//! Convolutions and their gradients.

use jax::Complex;
use jax::lax::{Conv, Padding, Pooling, Window};
use jax::prelude::*;
use jax_workspace::{Dice, assert_arrays_close, assert_close, on_each_backend};
use ndarray::{ArrayD, indices};

use super::{Axis, NUMERIC, each, for_each_tap, typed, whole_numbers};

/// A convolution in the default layout. The batch and the features are those of one group.
#[derive(Debug)]
struct Case {
    axes: Vec<Axis>,
    batch: usize,
    features: [usize; 2],
    feature_groups: usize,
    batch_groups: usize,
}

impl Case {
    fn new(axes: &[Axis], batch: usize, features: [usize; 2], feature_groups: usize) -> Self {
        Self { axes: axes.into(), batch, features, feature_groups, batch_groups: 1 }
    }

    fn random(dice: &mut Dice) -> Self {
        let axes: Vec<_> = (0..dice.roll(0, 3)).map(|_| Axis::random(dice)).collect();
        let (groups, features) = (dice.roll(1, 3), [dice.roll(1, 3), dice.roll(1, 4)]);
        match Self::new(&axes, dice.roll(1, 3), features, groups) {
            case if dice.roll(0, 2) == 0 => {
                Self { feature_groups: 1, batch_groups: groups, ..case }
            }
            case => case,
        }
    }

    fn options(&self) -> Conv {
        Conv::new()
            .strides(each(&self.axes, |axis| axis.stride))
            .padding(each(&self.axes, |axis| (axis.low, axis.high)))
            .lhs_dilation(each(&self.axes, |axis| axis.step))
            .rhs_dilation(each(&self.axes, |axis| axis.dilation))
            .feature_groups(self.feature_groups)
            .batch_groups(self.batch_groups)
    }

    /// The shapes of the input, the kernel and the result.
    fn shapes(&self) -> [Vec<usize>; 3] {
        let [inputs, outputs] = self.features;
        let outputs = outputs * self.feature_groups * self.batch_groups;
        let input = vec![self.batch * self.batch_groups, inputs * self.feature_groups];
        [
            [input, each(&self.axes, |axis| axis.length)].concat(),
            [vec![outputs, inputs], each(&self.axes, |axis| axis.size)].concat(),
            [vec![self.batch, outputs], each(&self.axes, Axis::count)].concat(),
        ]
    }

    /// The result, and the cotangents of `x` and `w` when that of the result is `ct`.
    fn by_loop(&self, [x, w, ct]: &[ArrayD<f64>; 3]) -> [ArrayD<f64>; 3] {
        let [mut dx, mut dw, mut y] = self.shapes().map(ArrayD::zeros);
        let flat = |x: &ArrayD<f64>, spatial: &[usize]| {
            let offset: usize =
                spatial.iter().zip(&x.strides()[2..]).map(|(i, s)| i * *s as usize).sum();
            let (major, minor) = (x.strides()[0] as usize, x.strides()[1] as usize);
            move |i: usize, j: usize| offset + i * major + j * minor
        };
        let [xs, ws, cts] = [x, w, ct].map(|x| x.as_slice().unwrap());
        let [dxs, dws, ys] = [&mut dx, &mut dw, &mut y].map(|x| x.as_slice_mut().unwrap());
        let [inputs, outputs] = self.features;
        for_each_tap(&self.axes, |window, tap, source| {
            let (in_x, in_w, in_y) = (flat(x, source), flat(w, tap), flat(ct, window));
            for (n, o, i) in indices((self.batch, w.shape()[0], inputs)) {
                let group = o / outputs;
                let example = group % self.batch_groups * self.batch + n;
                let feature = group % self.feature_groups * inputs + i;
                let (a, b, c) = (in_x(example, feature), in_w(o, i), in_y(n, o));
                ys[c] += xs[a] * ws[b];
                dxs[a] += ws[b] * cts[c];
                dws[b] += xs[a] * cts[c];
            }
        });
        [y, dx, dw]
    }

    /// Checks the result and, for an inexact dtype, both gradients. `order` permutes the axes of all
    /// three arrays, and the layout says so.
    fn check(&self, dice: &mut Dice, dtype: DType, order: &[usize]) {
        println!("{self:?} in {dtype}, with axes {order:?}");
        let given = self.shapes().map(|shape| whole_numbers(dice, &shape));
        let [given, expected] = [given.clone(), self.by_loop(&given)]
            .map(|arrays| arrays.map(|x| x.permuted_axes(order)));
        let name = |letters: &str| String::from_iter(order.iter().map(|&i| &letters[i..=i]));
        // Options follow the kernel's order of spatial axes.
        let axes = order.iter().filter_map(|&axis| Some(self.axes[axis.checked_sub(2)?]));
        let options = Self { axes: axes.collect(), ..*self }.options();
        let options = options.layout((&name("NCxyz"), &name("OIxyz"), &name("NCxyz")));
        let convolve = |(x, w): &(Array, Array)| lax::conv_general_dilated(x, w, &options);
        on_each_backend(|| {
            let [x, w, ct] = given.each_ref().map(|x| typed(x, dtype));
            let results = if dtype.is_inexact() {
                let (y, pull_back) = vjp(convolve)(&(x, w));
                let (dx, dw) = pull_back(&ct);
                vec![y, dx, dw]
            } else {
                vec![convolve(&(x, w))]
            };
            for (result, expected) in results.iter().zip(&expected) {
                assert_arrays_close(result, &typed(expected, dtype), 0.0);
            }
        });
    }
}

#[test]
fn convolutions_and_their_gradients_match_a_loop() {
    let mut dice = Dice(1);
    for _ in 0..40 {
        let case = Case::random(&mut dice);
        let mut order = Vec::from_iter(0..case.axes.len() + 2);
        (1..order.len()).for_each(|axis| order.swap(axis, dice.roll(0, axis)));
        case.check(&mut dice, DType::F32, &order);
    }
}

#[test]
fn convolutions_of_many_blocks_match_a_loop() {
    let mut dice = Dice(2);
    for case in [
        Case::new(&[Axis::new(37, 3, 1, 1); 2], 3, [1, 17], 1),
        Case::new(&[Axis::new(9, 3, 2, 1); 2], 3, [67, 35], 2),
        Case::new(&[Axis::new(13, 1, 1, 0); 2], 7, [21, 9], 1),
        Case::new(&[Axis::new(19, 3, 1, 1); 2], 2, [3, 33], 1),
        Case::new(&[Axis::new(23, 3, 1, 1); 2], 3, [1, 1], 37),
        Case::new(&[Axis::new(1801, 601, 1, 0)], 1, [1, 1], 1),
    ] {
        let rank = case.axes.len() + 2;
        case.check(&mut dice, DType::F32, &Vec::from_iter(0..rank));
        let features_last = [0].into_iter().chain(2..rank).chain([1]);
        case.check(&mut dice, DType::F64, &Vec::from_iter(features_last));
    }
    let sparse = Axis { step: 70, ..Axis::new(2, 2, 1, 1) };
    Case::new(&[sparse; 2], 1, [1, 1], 1).check(&mut dice, DType::F32, &[0, 1, 2, 3]);
}

#[test]
fn depthwise_convolutions_with_features_last_match_a_loop() {
    let mut dice = Dice(4);
    for dtype in [DType::F32, DType::F64].repeat(4) {
        let axes = [Axis::random(&mut dice), Axis::random(&mut dice)];
        let case = Case::new(&axes, dice.roll(1, 2), [1, 1], dice.roll(8, 20));
        case.check(&mut dice, dtype, &[0, 2, 3, 1]);
    }
}

#[test]
fn convolutions_take_every_numeric_dtype() {
    let mut dice = Dice(3);
    for dtype in NUMERIC {
        for outputs in [1, 3] {
            Case::new(&[Axis::new(9, 3, 2, 1)], 2, [2, outputs], 2).check(
                &mut dice,
                dtype,
                &[0, 1, 2],
            );
        }
    }
}

/// As in JAX, the padding is zeros that are multiplied, and the gaps of a dilated input are skipped.
#[test]
fn an_infinite_weight_meets_the_padding_but_not_the_gaps() {
    let (x, kernel) = (jnp::ones([1, 1, 3]), array![[[f32::INFINITY, 1.0, 1.0]]]);
    let (padded, infinity) = (Conv::new().padding([(1, 1)]), f64::INFINITY);
    on_each_backend(|| {
        let convolve = |options: &Conv| lax::conv_general_dilated(&x, &kernel, options);
        assert_close(&convolve(&padded), &[f64::NAN, infinity, infinity], 0.0);
        let dilated = padded.clone().lhs_dilation([2]);
        assert_close(&convolve(&dilated), &[1.0, infinity, 1.0, infinity, 1.0], 0.0);
    });
}

#[test]
fn complex_numbers_are_convolved_and_summed() {
    let row = |parts: &[(f32, f32)]| {
        let numbers: Vec<_> = parts.iter().map(|&(re, im)| Complex::new(re, im)).collect();
        Array::from(numbers).reshape([1, 1, -1])
    };
    on_each_backend(|| {
        let (x, w) = (row(&[(1.0, 2.0), (0.0, -1.0), (3.0, 0.0)]), row(&[(0.0, 1.0), (2.0, -1.0)]));
        let y = lax::conv_general_dilated(&x, w, &Conv::new());
        assert_arrays_close(&y, &row(&[(-3.0, -1.0), (7.0, -3.0)]), 0.0);
        let sums = lax::reduce_window(&x, Pooling::Sum, &Window::new([1, 1, 2]));
        assert_arrays_close(&sums, &row(&[(1.0, 1.0), (3.0, -1.0)]), 0.0);
    });
}

#[test]
fn half_precision_sums_do_not_stall() {
    on_each_backend(|| {
        for dtype in [DType::F16, DType::BF16] {
            let ones = jnp::ones([1, 1, 4096]).astype(dtype);
            assert_close(&lax::conv_general_dilated(&ones, &ones, &Conv::new()), &[4096.0], 0.0);
            let total = lax::reduce_window(&ones, Pooling::Sum, &Window::new([1, 1, 4096]));
            assert_close(&total, &[4096.0], 0.0);
        }
    });
}

#[test]
fn convolutions_of_empty_arrays_are_zero_or_empty() {
    on_each_backend(|| {
        for (x, w, y) in [
            ([0, 2, 5], [3, 2, 2], [0, 3, 6]),
            ([1, 0, 5], [3, 0, 2], [1, 3, 6]),
            ([1, 2, 0], [3, 2, 2], [1, 3, 1]),
            ([1, 2, 1], [3, 2, 4], [1, 3, 0]),
        ] {
            let (operands, options) = ((jnp::ones(x), jnp::ones(w)), Conv::new().padding([(1, 1)]));
            let convolve = |(x, w): &(Array, Array)| lax::conv_general_dilated(x, w, &options);
            let (result, pull_back) = vjp(convolve)(&operands);
            let (dx, dw) = pull_back(&jnp::ones(y));
            for (actual, shape) in [(result, y), (dx, x), (dw, w)] {
                assert_arrays_close(&actual, &jnp::zeros(shape), 0.0);
            }
        }
    });
}

#[test]
fn convolution_gradients_match_jax() {
    let gradients = |x: Array, w: Array, options: Conv| {
        grad_at(&(x, w), |(x, w)| {
            let y = lax::conv_general_dilated(x, w, &options);
            (&y * &y).sum(..)
        })
    };
    on_each_backend(|| {
        let (x, w) = (jnp::arange(10.0).reshape([1, 2, 5]), array![[[1.0, 2.0]], [[3.0, -1.0]]]);
        let (dx, dw) = gradients(x, w, Conv::new().strides([2]).feature_groups(2));
        let expected = array![[[4.0, 8.0, 16.0, 32.0, 0.0], [54.0, -18.0, 78.0, -26.0, 0.0]]];
        assert_arrays_close(&dx, &expected, 0.0);
        assert_arrays_close(&dw, &array![[[32.0, 52.0]], [[272.0, 316.0]]], 0.0);

        let options = Conv::new().strides([3]).padding([(1, 1)]).rhs_dilation([2]);
        let (dx, dw) =
            gradients(jnp::arange(8.0).reshape([1, 1, 8]), array![[[2.0, -1.0]]], options);
        assert_close(&dx, &[0.0, 2.0, 0.0, 0.0, 0.0, 12.0, 0.0, -6.0], 0.0);
        assert_close(&dw, &[30.0, 40.0], 0.0);

        let options = Conv::new().padding([(3, 3)]);
        let (dx, _) = gradients(array![[[1.0, 2.0, 4.0]]], array![[[1.0, 3.0]]], options);
        assert_close(&dx, &[32.0, 70.0, 92.0], 0.0);
    });
}

#[test]
fn named_padding_matches_jax() {
    on_each_backend(|| {
        let x = array![1, 2, 3, 4, 5];
        for (padding, sums, products) in [
            (Padding::Same, array![3, 7, 5], array![[[30, 41, 52, 3, 4]]]),
            (Padding::SameLower, array![1, 5, 9], array![[[20, 30, 41, 52, 3]]]),
        ] {
            let window = Window::tiles([2]).padding(padding.clone());
            assert_arrays_close(&lax::reduce_window(&x, Pooling::Sum, &window), &sums, 0.0);
            let options = Conv::new().padding(padding).rhs_dilation([3]);
            let y = lax::conv_general_dilated(x.reshape([1, 1, 5]), array![[[1, 10]]], &options);
            assert_arrays_close(&y, &products, 0.0);
        }
        let window = Window::new([3]).padding(Padding::Same).base_dilation([2]);
        let sums = lax::reduce_window(&x, Pooling::Sum, &window);
        assert_arrays_close(&sums, &array![1, 3, 2, 5, 3, 7, 4, 9, 5], 0.0);
    });
}

#[test]
fn transposed_convolutions_match_jax() {
    let valid = |stride| Conv::new().strides([stride]);
    let same = |stride| valid(stride).padding(Padding::Same);
    on_each_backend(|| {
        for (kernel, options, expected) in [
            (array![1, 10, 100], same(2), array![100, 10, 201, 20, 302, 30]),
            (array![1, 10, 100], valid(2), array![100, 10, 201, 20, 302, 30, 3]),
            (array![1, 10], same(3), array![10, 1, 0, 20, 2, 0, 30, 3, 0]),
            (array![1, 10], valid(3), array![10, 1, 0, 20, 2, 0, 30, 3, 0]),
            (array![1, 10], same(2).rhs_dilation([3]), array![0, 20, 1, 30, 2, 0]),
            (array![1, 10], valid(2).padding([(0, 1)]), array![1, 20, 2, 30, 3]),
            (
                array![1, 10, 100, 1000],
                same(2).transpose_kernel(),
                array![10, 102, 1020, 203, 2030, 300],
            ),
        ] {
            let y =
                lax::conv_transpose(array![[[1], [2], [3]]], kernel.reshape([-1, 1, 1]), &options);
            assert_arrays_close(&y, &expected.reshape([1, -1, 1]), 0.0);
        }
    });
}

/// A grouped convolution with every option in use, and the shapes of its operands.
pub(super) fn elaborate() -> (Conv, [Vec<usize>; 3]) {
    let first = Axis { length: 5, size: 2, stride: 3, step: 2, dilation: 1, low: -1, high: 2 };
    let case = Case::new(&[first, Axis { dilation: 2, ..Axis::new(6, 3, 2, 1) }], 2, [2, 3], 2);
    (case.options(), case.shapes())
}
