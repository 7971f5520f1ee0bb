//! Kinds of wrong result that users of array libraries have met, each eagerly on the engine and
//! compiled on every back end. Expected values are JAX's, or come from plain Rust.

use jax::jnp::Mode;
use jax::prelude::*;
use jax_workspace::{assert_close, engine, on_each_backend};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;
/// Around the width of every vector and of an unrolled group of them.
const LENGTHS: [usize; 14] = [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65, 257];
const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];

type Computation = Box<dyn Fn(&[Array]) -> Array>;

struct Case {
    name: String,
    /// The elements, shape and dtype of each argument. None is a constant of the program.
    arguments: Vec<(Vec<f64>, Vec<usize>, DType)>,
    computation: Computation,
    expected: Vec<f64>,
    tolerance: f64,
}

fn case(name: impl ToString, computation: impl Fn(&[Array]) -> Array + 'static) -> Case {
    let (name, computation) = (name.to_string(), Box::new(computation));
    Case { name, arguments: vec![], computation, expected: vec![], tolerance: 1e-6 }
}

impl Case {
    fn on_shaped(mut self, elements: &[f64], shape: &[usize], dtype: DType) -> Self {
        self.name += &format!(" {dtype}{shape:?}");
        self.arguments.push((elements.into(), shape.into(), dtype));
        self
    }

    fn on(self, elements: &[f64], dtype: DType) -> Self {
        self.on_shaped(elements, &[elements.len()], dtype)
    }

    fn gives(self, expected: impl IntoIterator<Item = f64>) -> Self {
        Self { expected: expected.into_iter().collect(), ..self }
    }

    fn within(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }
}

/// Runs the cases as one program, since XLA compiles slowly.
fn check(cases: impl IntoIterator<Item = Case>) {
    let cases: Vec<_> = cases.into_iter().collect();
    let run = |arguments: &Vec<Vec<Array>>| -> Vec<Array> {
        cases.iter().zip(arguments).map(|(case, own)| (case.computation)(own)).collect()
    };
    on_each_backend(|| {
        let device = jax::default_device().unwrap();
        let make = |(elements, shape, dtype): &(Vec<f64>, Vec<usize>, DType)| {
            let convert = || Array::from_slice(elements, shape).unwrap().astype(*dtype);
            jax::device_put(&jax::with_default_device(&engine(), convert), &device).unwrap()
        };
        let arguments =
            cases.iter().map(|case| case.arguments.iter().map(make).collect()).collect();
        let eager = if device == engine() { run(&arguments) } else { vec![] };
        for (case, result) in cases.iter().cycle().zip([jit(run)(&arguments), eager].concat()) {
            println!("{}", case.name);
            assert_close(&result, &case.expected, case.tolerance);
        }
    });
}

/// The gradient of `-4 * f(x).sum()`, divided by -4 again: a cotangent of 1 hides a lost factor.
fn slope(x: &Array, f: impl Fn(&Array) -> Array) -> Array {
    grad_at(x, |x| (f(x) * -4).sum(..)) / -4
}

fn table(rows: usize, columns: usize, element: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..rows * columns).map(|flat| element(flat / columns, flat % columns)).collect()
}

fn counting(length: usize) -> Vec<f64> {
    (0..length).map(|index| index as f64).collect()
}

#[test]
fn long_sums_do_not_drift() {
    let (tenths, total) = (vec![0.3; 3_000_000], f64::from(0.3f32) * 1.5e6);
    check([
        case("all", |x| x[0].sum(..)).on(&tenths, DType::F32).gives([2.0 * total]),
        case("rows", |x| x[0].reshape([2, -1]).sum(1)).on(&tenths, DType::F32).gives([total; 2]),
        case("columns", |x| x[0].reshape([-1, 2]).sum(0)).on(&tenths, DType::F32).gives([total; 2]),
        case("constant", |_| jnp::full(3_000_000, 0.3).sum(..)).gives([2.0 * total]),
    ]);
}

#[test]
fn sixteen_bit_totals_are_kept_in_more_bits() {
    let picked = |totals: Array| totals.get(array![599, 1023, 2999]);
    let mut cases = Vec::new();
    for (dtype, last) in [(DType::F16, 1500.0), (DType::BF16, 1504.0)] {
        let (halves, threes) = (vec![0.5; 6000], vec![3.0; 100_000]);
        let signs = table(50_000, 2, |row, _| if row % 2 == 0 { 4.0 } else { -4.0 });
        let pairs = |case: Case| case.on_shaped(&halves, &[3000, 2], dtype);
        cases.extend([
            case("mean", |x| x[0].mean(..)).on(&threes, dtype).gives([3.0]),
            case("nanmean", |x| jnp::nanmean(&x[0], ..)).on(&threes, dtype).gives([3.0]),
            case("var", |x| x[0].var(0)).on_shaped(&signs, &[50_000, 2], dtype).gives([16.0; 2]),
            pairs(case("sum", |x| x[0].sum(0))).gives([last; 2]),
            pairs(case("dot", |x| x[0].get((.., 0)).dot(&x[0]) * 2)).gives([last; 2]),
            pairs(case("cumsum", move |x| picked(x[0].cumsum(0).get((.., 1)))))
                .gives([300.0, 512.0, last]),
            case("cumsum", move |x| picked(x[0].cumsum(0)))
                .on(&halves, dtype)
                .gives([300.0, 512.0, last]),
            pairs(case("segments", |x| jax::ops::segment_sum(&x[0], jnp::full(3000, 0), 1)))
                .gives([last; 2]),
            pairs(case("histogram", |x| jnp::histogram(x[0].get((.., 0)), 1).0 / 2)).gives([last]),
        ]);
    }
    check(cases);
}

#[test]
fn an_extreme_finds_nan_in_every_place() {
    let mut cases = Vec::new();
    for (index, length) in LENGTHS.into_iter().enumerate() {
        // Row `i` has its NaN in place `i`, and the last row has none.
        let rows = table(length + 1, length, |row, column| if row == column { NAN } else { 7.0 });
        let (dtype, axis) = (FLOATS[(index / 2 + 2) % 4], index % 2);
        let on_rows = |name, reduce: fn(Array, usize) -> Array| {
            case(name, move |x| reduce(jnp::moveaxis(&x[0], 1, axis), axis)).on_shaped(
                &rows,
                &[length + 1, length],
                dtype,
            )
        };
        let extremes = || vec![NAN; length].into_iter().chain([7.0]);
        cases.extend([
            on_rows("max", |x, axis| x.max(axis)).gives(extremes()),
            on_rows("min", |x, axis| x.min(axis)).gives(extremes()),
            on_rows("argmax", |x, axis| x.argmax(axis))
                .gives(counting(length).into_iter().chain([0.0])),
        ]);
    }
    check(cases);
}

#[test]
fn sorting_puts_every_nan_last_and_keeps_zeros_in_order() {
    let pattern = [NAN, 0.0, -NAN, -0.0, INF, -3.0];
    let ranks = [3, 1, 3, 1, 2, 0];
    let lengths = [6, 17, 33, 65, 257, 1000].into_iter().zip(FLOATS.into_iter().rev().cycle());
    check(lengths.map(|(length, dtype)| {
        let mut order: Vec<_> = (0..length).collect();
        order.sort_by_key(|index| ranks[index % 6]);
        let elements = table(1, length, |_, index| pattern[index % 6]);
        case("argsort", |x| x[0].argsort(0))
            .on(&elements, dtype)
            .gives(order.into_iter().map(|i| i as f64))
    }));
}

#[test]
fn positive_zero_is_the_larger_zero() {
    let mut cases = Vec::new();
    for (length, dtype) in [2, 9, 17, 65].into_iter().zip(FLOATS) {
        let zeros = table(1, length, |_, index| if index % 2 == 0 { 0.0 } else { -0.0 });
        let negated: Vec<_> = zeros.iter().map(|zero| -zero).collect();
        let on_both = |case: Case| case.on(&zeros, dtype).on(&negated, dtype);
        cases.extend([
            on_both(case("maximum", |x| 1 / x[0].maximum(&x[1]))).gives(vec![INF; length]),
            on_both(case("minimum", |x| 1 / x[0].minimum(&x[1]))).gives(vec![-INF; length]),
            on_both(case("max", |x| 1 / x[1].max(..))).gives([INF]),
            on_both(case("min", |x| 1 / x[0].min(..))).gives([-INF]),
        ]);
    }
    check(cases);
}

#[test]
fn softmax_of_a_fully_masked_row_is_nan() {
    check(LENGTHS.map(|length| {
        let is_kept = |row, column| row == 1 && column % 2 == 0;
        let logits = table(2, length, |row, column| if is_kept(row, column) { 5.0 } else { -INF });
        let share = |row, column| match row {
            0 => NAN,
            _ => f64::from(is_kept(row, column)) / length.div_ceil(2) as f64,
        };
        case("softmax", |x| nn::softmax(&x[0], -1))
            .on_shaped(&logits, &[2, length], DType::F32)
            .gives(table(2, length, share))
    }));
}

/// XLA's CPU flushes them to zero, as JAX does there.
#[test]
fn the_engine_keeps_subnormals() {
    jax::with_default_device(&engine(), || {
        for length in LENGTHS {
            let x = Array::from([vec![0.0; length], vec![3e-40f32, -2.0]].concat());
            assert_close(&x.argmax(..), &[length as f64], 0.0);
            assert_eq!((&x + &x).max(..).item::<f32>().unwrap(), 3e-40 + 3e-40);
        }
        let (mantissa, exponent) = jnp::frexp(array![f32::from_bits(3)]);
        assert_close(&jnp::concatenate([&mantissa, &exponent], 0), &[0.75, -147.0], 0.0);
        assert_eq!(jnp::ldexp(mantissa, exponent).item::<f32>().unwrap(), f32::from_bits(3));
    });
}

#[test]
fn gradients_at_kinks_are_those_of_jax() {
    type Kink = (&'static str, fn(&Array) -> Array, &'static [f64], &'static [f64]);
    let kinks: &[Kink] = &[
        ("abs", |x| x.abs(), &[-4.0, -0.0, 0.0, 4.0], &[-1.0, 1.0, 1.0, 1.0]),
        (
            "ties",
            |x| x.get(0).maximum(2) + x.get(1..).max(..),
            &[2.0, 5.0, 1.0, 5.0],
            &[0.5, 0.5, 0.0, 0.5],
        ),
        (
            "low ties",
            |x| x.get(0).minimum(2) + x.get(1..).min(..),
            &[2.0, 1.0, 5.0, 1.0],
            &[0.5, 0.5, 0.0, 0.5],
        ),
        ("relu", |x| nn::relu(x), &[-1.0, 0.0, 1.0], &[0.0, 0.0, 1.0]),
        ("clip", |x| x.clip(0, 1), &[-1.0, 0.0, 0.5, 1.0], &[0.0, 0.5, 1.0, 0.5]),
        ("integer exponent", |x| x.pow(array![0, 1, 2]), &[0.0; 3], &[0.0, 1.0, 0.0]),
        ("fixed exponent", |x| x.pow(0) + x.pow(1) + x.pow(2), &[0.0], &[1.0]),
        ("float exponent", |x| x.pow(array![0.0, 1.0, 2.0]), &[0.0; 3], &[NAN, 1.0, 0.0]),
        ("zero base", |x| jnp::power(0.0, x), &[0.0, 1.0, 2.0], &[0.0; 3]),
        ("where", |x| jnp::where_(x.gt(0), x.ln(), 2 * x), &[0.0, -1.0, 4.0], &[NAN, 2.0, 0.25]),
        (
            "norm",
            |x| linalg::norm(x.reshape([2, 2]), 1).square(),
            &[0.0, 0.0, 0.0, 4.0],
            &[NAN, NAN, 0.0, 8.0],
        ),
        ("hypot", |x| x.get(0).hypot(x.get(1)), &[0.0, 0.0], &[0.0, 0.0]),
        ("cumprod", |x| x.cumprod(0), &[3.0, 0.0, 5.0, 0.0, 2.0], &[1.0, 18.0, 0.0, 0.0, 0.0]),
        (
            "prod",
            |x| x.reshape([2, 3]).prod(1),
            &[3.0, 0.0, 5.0, 0.0, 2.0, 0.0],
            &[0.0, 15.0, 0.0, 0.0, 0.0, 0.0],
        ),
        ("logaddexp", |x| jnp::logaddexp(x, 0), &[-INF, 0.0, INF], &[0.0, 0.5, 1.0]),
    ];
    check(kinks.iter().flat_map(|&(name, f, point, expected)| {
        [DType::F32, DType::F64].map(|dtype| {
            case(name, move |x| slope(&x[0], f)).on(point, dtype).gives(expected.iter().copied())
        })
    }));
    check(LENGTHS.map(|length| {
        let ties = case("all tied", |x| slope(&x[0], |x| x.max(..)));
        ties.on(&vec![2.0; length], DType::F32).gives(vec![1.0 / length as f64; length])
    }));
}

#[test]
fn a_negative_index_wraps_once_before_it_is_dropped_or_clipped() {
    let (indices, updates) = ([-1.0, -3.0, -4.0, 3.0, 2.0], [1.0, 2.0, 4.0, 8.0, 16.0]);
    let mut cases = Vec::new();
    for (index, dtype) in
        [(DType::I32, DType::F32), (DType::I8, DType::I32), (DType::I64, DType::F16)]
    {
        let added = |mode| {
            case(format!("{mode:?}"), move |x| x[0].at(&x[1]).mode(mode).add(&x[2]))
                .on(&[0.0; 3], dtype)
                .on(&indices, index)
                .on(&updates, dtype)
        };
        cases.extend([
            added(Mode::Drop).gives([2.0, 0.0, 17.0]),
            added(Mode::Clip).gives([6.0, 0.0, 25.0]),
        ]);
    }
    type Update = fn(jnp::At, &Array) -> Array;
    let updates: [(Update, _); 4] = [
        (|at, u| at.max(u), [10.0, 0.0]),
        (|at, u| at.min(u), [0.0, 30.0]),
        (|at, u| at.add(u), [10.0, 30.0]),
        (|at, u| at.set(u), [10.0, 30.0]),
    ];
    for (update, clipped) in updates {
        for (mode, expected) in [(Mode::Clip, clipped), (Mode::Drop, [0.0; 2])] {
            let gradient = case(format!("gradient {mode:?}"), move |x| {
                let place = || array![1.0, 9.0, 2.0].at(&x[1]).mode(mode);
                slope(&x[0], |u| update(place(), u).dot(array![10.0, 20.0, 30.0]))
            });
            cases.push(
                gradient.on(&[6.0, 0.0], DType::F32).on(&[-7.0, 5.0], DType::I32).gives(expected),
            );
        }
    }
    check(cases);
}

#[test]
fn integer_division_never_traps() {
    let all = |x: &[Array]| {
        let (quotient, remainder) = jnp::divmod(&x[0], &x[1]);
        jnp::stack([quotient, remainder, &x[0] / &x[1], &x[0] % &x[1]], 1)
    };
    let mut cases = Vec::new();
    for (dtype, repeats) in [(DType::I8, 17), (DType::I16, 5), (DType::I32, 9), (DType::I64, 3)] {
        let lowest = jnp::iinfo(dtype).min as f64;
        let expected = [
            [-2.0, 0.0, -1.0, 9.0],
            [-1.0, 0.0, -1.0, 0.0],
            [-2.0, 0.0, -1.0, -9.0],
            [lowest, 0.0, lowest, 0.0],
        ];
        let divided = case("signed", all).on(&[9.0, 0.0, -9.0, lowest].repeat(repeats), dtype);
        let divided = divided.on(&[0.0, 0.0, 0.0, -1.0].repeat(repeats), dtype);
        cases.push(divided.gives(expected.concat().repeat(repeats)).within(0.0));
    }
    for dtype in [DType::U8, DType::U16, DType::U32] {
        let highest = jnp::iinfo(dtype).max as f64;
        let divided = case("unsigned", all).on(&[9.0], dtype).on(&[0.0], dtype);
        cases.push(divided.gives([highest, 0.0, highest, 9.0]).within(0.0));
    }
    check(cases);
}

#[test]
fn an_empty_product_has_a_shape_a_gradient_and_checks() {
    let mut cases = Vec::new();
    for [rows, inner, columns] in [[2, 0, 3], [0, 4, 3], [2, 4, 0], [33, 0, 17]] {
        let product = case("product and gradient", move |x| {
            let (product, gradient) = (x[0].matmul(&x[1]), slope(&x[0], |a| a.matmul(&x[1])));
            assert_eq!((product.shape(), gradient.shape()), (&[rows, columns][..], x[0].shape()));
            jnp::concatenate([product.flatten(), gradient.flatten()], 0)
        });
        let product = product.on_shaped(&vec![1.0; rows * inner], &[rows, inner], DType::F32);
        let product = product.on_shaped(&vec![1.0; inner * columns], &[inner, columns], DType::F32);
        cases.push(product.gives(vec![0.0; rows * (columns + inner)]));
    }
    check(cases);
    let error = jax::catch(|| jnp::ones([2, 0]).matmul(jnp::ones([1, 3]))).unwrap_err();
    assert!(error.message().contains("the inner lengths must be equal"), "{error}");
}

#[test]
fn gradients_are_summed_over_broadcast_axes() {
    let gradients = |x: &[Array]| {
        let (da, db) = grad_at(&(&x[0], &x[1]), |(a, b)| (a + b).square().sum(..) * -0.5);
        assert_eq!((da.ty(), db.ty()), (x[0].ty(), x[1].ty()));
        jnp::concatenate([da.flatten(), db], 0)
    };
    check([(2, 3), (1, 17), (17, 1), (9, 33), (65, 8)].map(|(rows, columns)| {
        let total =
            |own: usize, others: usize| -(0..others).map(|other| (own + other) as f64).sum::<f64>();
        let expected = (0..rows)
            .map(|row| total(row, columns))
            .chain((0..columns).map(|column| total(column, rows)));
        let with_column =
            case("broadcast", gradients).on_shaped(&counting(rows), &[rows, 1], DType::F32);
        with_column.on(&counting(columns), DType::F64).gives(expected)
    }));
}

#[test]
fn a_product_reads_broadcast_operands() {
    let mut cases = Vec::new();
    for (n, dtype) in [(2, DType::F32), (9, DType::I32), (17, DType::F64), (65, DType::F32)] {
        let shared = move |row: usize, column: usize| ((row * n + column) % 7) as f64 - 3.0;
        let own = move |row: usize, column: usize| ((row * n + column) % 11) as f64;
        let products = |term: &dyn Fn(usize, usize, usize, usize) -> f64| {
            table(3 * n, n, |row, column| {
                (0..n).map(|k| term(row / n * n, row % n, k, column)).sum()
            })
        };
        let product = |name, multiply: fn(Array, &Array) -> Array| {
            case(name, move |x| multiply(x[0].broadcast_to([3, n, n]), &x[1]))
                .on_shaped(&table(n, n, shared), &[n, n], dtype)
                .on_shaped(&table(3 * n, n, own), &[3, n, n], dtype)
        };
        cases.extend([
            product("left", |a, b| a.matmul(b))
                .gives(products(&|at, i, k, j| shared(i, k) * own(at + k, j))),
            product("transposed, right", |a, b| b.matmul(a.swapaxes(1, 2)))
                .gives(products(&|at, i, k, j| own(at + i, k) * shared(j, k))),
            product("one row", |a, b| a.get((.., ..1)).broadcast_to(b.shape()).matmul(b))
                .gives(products(&|at, _, k, j| shared(0, k) * own(at + k, j))),
        ]);
    }
    check(cases);
}

#[test]
fn compiling_keeps_special_values() {
    type Rewrite = (&'static str, fn(&Array, &Array) -> Array, [f64; 2], [f64; 2], [f64; 2]);
    let rewrites: [Rewrite; 8] = [
        ("log of power", |a, b| a.pow(b).ln(), [0.0, -3.0], [0.0, 2.0], [0.0, 2.197_224_6]),
        ("fused multiply", |a, b| a * a - b * b, [0.3, 0.7], [0.3, 0.7], [0.0; 2]),
        ("times zero", |a, _| a * 0.0, [INF, NAN], [0.0; 2], [NAN; 2]),
        ("less itself", |a, _| a - a.clone(), [INF, 1.0], [0.0; 2], [NAN, 0.0]),
        ("over itself", |a, _| a / a.clone(), [0.0, 3.0], [0.0; 2], [NAN, 1.0]),
        ("root of square", |a, _| a.square().sqrt(), [-3.0, 0.0], [0.0; 2], [3.0, 0.0]),
        ("absorbed term", |a, b| (a + b) - b, [1.0, 1.0], [1e30, INF], [0.0, NAN]),
        (
            "there and back",
            |a, _| a.astype(DType::I32).astype(DType::F32),
            [1.5, -2.5],
            [0.0; 2],
            [1.0, -2.0],
        ),
    ];
    check(rewrites.map(|(name, f, a, b, expected)| {
        let rewritten = case(name, move |x| f(&x[0], &x[1])).on(&a.repeat(9), DType::F32);
        rewritten.on(&b.repeat(9), DType::F32).gives(expected.repeat(9)).within(1e-7)
    }));
}

#[test]
fn large_arguments_keep_their_accuracy() {
    let mut cases = Vec::new();
    for (length, dtype) in [(3, DType::F32), (17, DType::F32), (65, DType::F32), (9, DType::F64)] {
        // Small arguments share a vector with large ones.
        let pattern = [3e5f32, 2_147_483_648.0, 7e18, 0.5, -3e38].map(f64::from);
        let angles = table(1, length, |_, index| pattern[index % 5]);
        let logits = table(1, length, |_, index| [-300.0, -30.0, 30.0, 300.0, 0.0][index % 5]);
        let bell = logits.iter().map(|x| 0.25 / (x / 2.0).cosh().powi(2));
        cases.extend([
            case("sin", |x| x[0].sin()).on(&angles, dtype).gives(angles.iter().map(|x| x.sin())),
            case("cos", |x| x[0].cos()).on(&angles, dtype).gives(angles.iter().map(|x| x.cos())),
            case("tan", |x| x[0].tan()).on(&angles, dtype).gives(angles.iter().map(|x| x.tan())),
            case("sigmoid", |x| slope(&x[0], |x| nn::sigmoid(x))).on(&logits, dtype).gives(bell),
        ]);
    }
    check(cases.into_iter().map(|case| case.within(2e-7)));
}

#[test]
fn a_product_multiplies_neighbours_first() {
    let products = jit(|x: &Array| {
        let columns = jnp::stack([x, x], 1);
        let complex = x.get(..999).astype(DType::C64).prod(..).real();
        jnp::stack([x.prod(..), columns.prod(0).get(1), columns.t().prod(..), complex], 0)
    });
    on_each_backend(|| {
        for pairs in [501, 600_011] {
            let x = Array::from([[1024f32, 1.0 / 1024.0].repeat(pairs), vec![3.0]].concat());
            assert_close(&products(&x), &[3.0, 3.0, 9.0, 1024.0], 0.0);
        }
    });
}

#[test]
fn a_product_stays_in_range_where_each_prefix_does() {
    let (small, large) = (2f32.powi(-100), 2f32.powi(100));
    jax::with_default_device(&engine(), || {
        for (first, ones) in [(small, 1), (0.0, 1), (small, 5), (0.0, 29)] {
            let factors = [vec![first], vec![1.0; ones], vec![large; 2]].concat();
            let expected: f32 = factors.iter().product();
            assert_close(&Array::from(factors).prod(..), &[expected.into()], 0.0);
        }
        assert_close(&array![[small, 1.0], [large, large]].prod(..), &[large.into()], 0.0);
        let by_columns = jit(|x: &Array| x.t().prod(..));
        assert_close(&by_columns(&array![[large, large], [small, small]]), &[1.0], 0.0);
    });
}
