//! Convolutions and window reductions, against plain loops and values recorded from JAX.
//!
//! Elements are small whole numbers, so sums are exact in any order and maxima are often tied.

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::prelude::*;
use jax::{Complex, Modes, check_grads};
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend};
use ndarray::{ArrayD, Dimension, indices};

/// A seeded linear congruential generator.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, low: usize, high: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (self.0 >> 33) as usize % (high - low + 1)
    }

    fn array(&mut self, shape: &[usize]) -> ArrayD<f64> {
        ArrayD::from_shape_simple_fn(shape, || self.roll(0, 6) as f64 - 3.0)
    }

    fn axis(&mut self) -> Axis {
        let [stride, step, dilation] = [(); 3].map(|()| self.roll(0, 3).max(1));
        let [low, high] = [(); 2].map(|()| self.roll(0, 4) as isize - 1);
        Axis { length: self.roll(2, 7), size: self.roll(1, 3), stride, step, dilation, low, high }
    }
}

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

fn typed(x: &ArrayD<f64>, dtype: DType) -> Array {
    // Through an integer, so that a value out of range wraps as the arithmetic does.
    let x = Array::from(x.clone());
    if dtype.is_integer() { x.astype(DType::I64) } else { x }.astype(dtype)
}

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
        let axes: Vec<_> = (0..dice.roll(0, 3)).map(|_| dice.axis()).collect();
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
        let given = self.shapes().map(|shape| dice.array(&shape));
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
        let axes = [dice.axis(), dice.axis()];
        let case = Case::new(&axes, dice.roll(1, 2), [1, 1], dice.roll(8, 20));
        case.check(&mut dice, dtype, &[0, 2, 3, 1]);
    }
}

const NUMERIC: [DType; 12] = {
    use DType::*;
    [I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64]
};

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

const POOLINGS: [Pooling; 3] = [Pooling::Sum, Pooling::Max, Pooling::Min];

#[test]
fn window_reductions_and_their_gradients_match_a_loop() {
    let mut dice = Dice(4);
    let random = (0..18).map(|_| (0..dice.roll(0, 3)).map(|_| dice.axis()).collect());
    let mut cases: Vec<Vec<Axis>> = random.collect();
    let kept = |length| Axis::new(length, 1, 1, 0);
    for (size, stride, padding) in [(2, 2, 0), (3, 3, 1), (3, 2, 1), (6, 5, 0)] {
        let axis = Axis::new(21, size, stride, padding);
        cases.extend([vec![kept(5), axis, axis, kept(19)], vec![kept(70), axis, axis]]);
    }
    cases.push(vec![Axis::new(20_000, 5, 2, 0)]);
    for (axes, pooling) in cases.iter().zip(POOLINGS.iter().cycle()) {
        println!("{pooling:?} of {axes:?}");
        let x = dice.array(&each(axes, |axis| axis.length));
        let ct = dice.array(&each(axes, Axis::count));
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

/// A grouped convolution with every option in use, and the shapes of its operands.
fn elaborate() -> (Conv, [Vec<usize>; 3]) {
    let first = Axis { length: 5, size: 2, stride: 3, step: 2, dilation: 1, low: -1, high: 2 };
    let case = Case::new(&[first, Axis { dilation: 2, ..Axis::new(6, 3, 2, 1) }], 2, [2, 3], 2);
    (case.options(), case.shapes())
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
        let mut lanes = |shape: &[usize]| Array::from(dice.array(&[&[3], shape].concat()));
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
