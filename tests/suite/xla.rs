//! The corners where a primitive's meaning is not StableHLO's by default, against plain Rust.

use jax::prelude::*;
use jax::{Complex, bf16, f16};
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend, xla_under_test};

const NAN: f64 = f64::NAN;
const INF: f64 = f64::INFINITY;
const FLOATS: [DType; 4] = [DType::F16, DType::BF16, DType::F32, DType::F64];

fn floats(values: &[f64], dtype: DType) -> Array {
    Array::from(values).astype(dtype)
}

#[test]
fn extrema_keep_nan_and_order_zeros() {
    let rows = [
        [NAN, 2., 7.],
        [2., -NAN, 7.],
        [2., 7., NAN],
        [-2., -7., -INF],
        [0., -0., 0.],
        [-0., 0., -0.],
    ];
    on_each_backend(|| {
        for dtype in FLOATS {
            let x = floats(rows.as_flattened(), dtype).reshape([6, 3]);
            let columns = [0, 1, 2].map(|column| x.get((.., column)));
            let last = |running: Array| running.get((.., 2));
            let fold =
                |op: fn(Array, Array) -> Array| columns.clone().into_iter().reduce(op).unwrap();
            for max in [lax::reduce_max(&x, &[1]), fold(lax::max), last(lax::cummax(&x, 1, false))]
            {
                assert_close(&(1.0 / max), &[NAN, NAN, NAN, -0.5, INF, INF], 0.0);
            }
            for min in [lax::reduce_min(&x, &[1]), fold(lax::min), last(lax::cummin(&x, 1, false))]
            {
                assert_close(&(1.0 / min), &[NAN, NAN, NAN, 0.0, -INF, -INF], 0.0);
            }
            assert_close(&lax::argmax(&x, 1, DType::I32), &[0., 1., 2., 0., 0., 0.], 0.0);
            assert_close(&lax::argmin(&x, 1, DType::I32), &[0., 1., 2., 2., 0., 0.], 0.0);
            assert_close(&lax::reduce_max(floats(&[], dtype), &[0]), &[-INF], 0.0);
        }
    });
}

#[test]
fn the_first_of_several_nans_is_the_extremum_of_a_long_axis() {
    let mut values = vec![1.0f32; 5000];
    (values[1234], values[4321]) = (f32::NAN, f32::NAN);
    on_each_backend(|| {
        let x = Array::from(values.clone());
        assert_close(&lax::argmin(&x, 0, DType::I32), &[1234.0], 0.0);
        assert_close(&lax::reduce_min(&x, &[0]), &[NAN], 0.0);
    });
}

#[test]
fn sorting_is_stable_with_nan_last_and_equal_zeros() {
    on_each_backend(|| {
        for dtype in FLOATS {
            let keys = floats(&[NAN, 0., -NAN, -0., INF, -3.], dtype);
            let order = lax::sort(&[keys.clone(), lax::iota(DType::I32, 6)], 0, 1);
            assert_close(&order[1], &[5., 1., 3., 4., 0., 2.], 0.0);
            let by_both = lax::sort(&[keys, array![5, 4, 3, 2, 1, 0]], 0, 2);
            assert_close(&by_both[1], &[0., 2., 4., 1., 3., 5.], 0.0);
        }
    });
}

#[test]
fn half_precision_totals_are_kept_in_f32() {
    on_each_backend(|| {
        let halves = Array::from(vec![bf16::from_f32(0.5); 3000]);
        assert_close(&lax::reduce_sum(&halves, &[0]), &[1504.0], 0.0);
        assert_close(
            &lax::cumsum(&halves, 0, false).get(array![599, 1023, 2999]),
            &[300., 512., 1504.],
            0.0,
        );
        let factors = Array::from([512.0, 512.0, 1.0 / 512.0].map(f16::from_f32).to_vec());
        assert_close(&lax::reduce_prod(&factors, &[0]), &[512.0], 0.0);
        for dtype in [DType::F16, DType::BF16] {
            let ones = Array::from(vec![1.0f32; 2 * 4096]).astype(dtype).reshape([2, 4096]);
            assert_close(
                &lax::dot_general(&ones, &ones, (&[1], &[1]), (&[], &[])),
                &[4096.0; 4],
                0.0,
            );
            assert_close(
                &lax::dot_general(&ones, &ones, (&[1], &[1]), (&[0], &[0])),
                &[4096.0; 2],
                0.0,
            );
        }
    });
}

#[test]
fn conversions_are_those_of_as() {
    let values = [f32::NAN, f32::INFINITY, -1e30, -1.7, -0.0, 0.4, 200.9, 3e9, 1e19];
    let integers = [i64::MIN, -129, -1, 0, 256, 70_000, i64::MAX];
    on_each_backend(|| {
        macro_rules! check {
            ($source:expr => $($to:ty),*) => {$(
                let converted = Array::from($source.to_vec()).astype(<$to as jax::Element>::DTYPE);
                assert_eq!(converted.to_vec::<$to>().unwrap(), $source.map(|x| x as $to));
            )*};
        }
        check!(values => i8, u8, i16, u16, i32, u32, i64, u64);
        check!(values.map(f64::from) => i8, u32, i64, u64);
        check!(integers => i8, u16, u64, f32, f64);
        check!(integers.map(|x| x as u64) => i32, f32, f64);
        let truth = |x: Array| x.astype(DType::Bool).to_vec::<bool>().unwrap();
        assert_eq!(truth(values.to_vec().into()), values.map(|x| x != 0.0));
        assert_eq!(truth(integers.to_vec().into()), integers.map(|x| x != 0));
    });
}

#[test]
fn integer_corners_have_their_stated_values() {
    on_each_backend(|| {
        let (x, y) = (array![9, -9, i32::MIN, -7], array![0, 0, -1, 2]);
        assert_eq!(lax::div(&x, &y).to_vec::<i32>().unwrap(), [-1, -1, i32::MIN, -3]);
        assert_eq!(lax::rem(&x, &y).to_vec::<i32>().unwrap(), [9, -9, 0, -1]);

        let (x, counts) =
            (Array::from(vec![0x90u8, 0x90, 0x10, 0]), Array::from(vec![1u8, 8, 200, 0]));
        for (result, expected) in [
            (lax::shift_left(&x, &counts), [0x20, 0, 0, 0]),
            (lax::shift_right_logical(&x, &counts), [0x48, 0, 0, 0]),
            (lax::shift_right_arithmetic(&x, &counts), [0xC8, 0xFF, 0, 0]),
            (lax::div(&x, &counts), [0x90, 0x12, 0, 0xFF]),
            (lax::neg(&x), [0x70, 0x70, 0xF0, 0]),
            (lax::abs(&x), [0x90, 0x90, 0x10, 0]),
            (lax::sign(&x), [1, 1, 1, 0]),
            (lax::clz(&x), [0, 0, 3, 8]),
            (lax::bitwise_not(&x), [0x6F, 0x6F, 0xEF, 0xFF]),
        ] {
            assert_eq!(result.to_vec::<u8>().unwrap(), expected);
        }
    });
}

#[test]
fn rounding_and_signs_keep_their_corners() {
    let values = [-2.5, -0.5, -0.0, 0.49999997, 0.5, 1.5, 8_388_609.0, f32::INFINITY];
    let bits = |x: Array| lax::bitcast_convert_type(x, DType::U32).to_vec::<u32>().unwrap();
    on_each_backend(|| {
        let x = Array::from(values.to_vec());
        assert_eq!(bits(lax::round(&x)), values.map(|x| x.round().to_bits()));
        assert_eq!(bits(lax::round_even(&x)), values.map(|x| x.round_ties_even().to_bits()));
        assert_eq!(
            bits(lax::sign(&x)),
            values.map(|x| if x == 0.0 { x } else { x.signum() }.to_bits())
        );
        for keeps_nan in [lax::sign, lax::tanh, lax::erf, lax::exp, lax::logistic] {
            assert_close(&keeps_nan(floats(&[NAN; 20], DType::F32)), &[NAN; 20], 0.0);
        }
    });
}

#[test]
fn complex_functions_match_num_complex() {
    type C = Complex<f64>;
    type Row = (fn(Array) -> Array, fn(C) -> C);
    let values = [C::new(0.5, -1.25), C::new(-2.0, 0.75), C::new(-1e-3, -3.0)];
    let rows: [Row; 14] = [
        (lax::neg, |z| -z),
        (lax::sign, |z| z / z.norm()),
        (lax::sqrt, C::sqrt),
        (lax::rsqrt, |z| 1.0 / z.sqrt()),
        (lax::exp, C::exp),
        (lax::expm1, |z| z.exp() - 1.0),
        (lax::log, C::ln),
        (lax::log1p, |z| (z + 1.0).ln()),
        (lax::logistic, |z| 1.0 / (1.0 + (-z).exp())),
        (lax::sin, C::sin),
        (lax::cos, C::cos),
        (lax::tan, C::tan),
        (|z| lax::pow(&z, lax::tanh(&z)), |z| z.powc(z.tanh())),
        (|z| lax::complex(lax::imag(&z), lax::abs(&z)) / z, |z| C::new(z.im, z.norm()) / z),
    ];
    jax::with_default_device(&xla_under_test(), || {
        let z = Array::from(vec![Complex::new(0f32, 2.0), Complex::ZERO, Complex::new(-3.5, 1.0)]);
        assert_close(&z.astype(DType::I8), &[0., 0., -3.], 0.0);
        assert_close(&z.astype(DType::Bool), &[1., 0., 1.], 0.0);
        for (function, reference) in rows {
            let expected = Array::from(values.map(reference).to_vec());
            assert_arrays_close(&function(values.to_vec().into()), &expected, 1e-12);
        }
    });
}

#[test]
fn booleans_take_the_operations_that_they_can() {
    on_each_backend(|| {
        let (p, q) = (array![false, true, true, false], array![true, true, false, false]);
        assert_close(&lax::lt(&p, &q), &[1., 0., 0., 0.], 0.0);
        assert_close(&lax::bitwise_xor(lax::bitwise_not(&p), &q), &[0., 1., 0., 1.], 0.0);
        assert_close(&lax::sort(&[p.clone(), q.clone()], 0, 2)[1], &[0., 1., 0., 1.], 0.0);
        assert_close(&p.at(array![0, 2]).set(q.get(1..3)), &[1., 1., 0., 0.], 0.0);
        let rows = array![[true, true], [false, false]];
        assert_close(
            &lax::dot_general(&rows, &rows, (&[1], &[1]), (&[], &[])),
            &[1., 0., 0., 0.],
            0.0,
        );
    });
}

#[test]
fn branches_clamp_their_index_and_scans_keep_rows_in_place() {
    on_each_backend(|| {
        let taken = lax::map(&array![-5, 0, 1, 2, 9], |i| {
            lax::switch(&i, 3, |branch| Array::from(branch as i32))
        });
        assert_close(&taken, &[0., 0., 1., 2., 2.], 0.0);
        let step = |total: Array, x: Array| (&total + x, total);
        let backwards = lax::ScanOptions { reverse: true, ..Default::default() };
        let (total, before) = lax::scan_with(backwards, Array::from(0), &array![1, 2, 4], step);
        assert_close(&total, &[7.0], 0.0);
        assert_close(&before, &[6., 4., 0.], 0.0);
        let (total, before) = lax::scan(Array::from(3), &Array::from(Vec::<i32>::new()), step);
        assert_close(&total, &[3.0], 0.0);
        assert_eq!(before.shape(), [0]);
    });
}

#[test]
fn empty_operands_give_identities_and_padding() {
    on_each_backend(|| {
        let empty = jnp::zeros([2, 0]);
        assert_close(&lax::reduce_prod(&empty, &[1]), &[1., 1.], 0.0);
        assert_close(&lax::dot_general(&empty, &empty, (&[1], &[1]), (&[], &[])), &[0.0; 4], 0.0);
        assert_close(&lax::pad(&empty, 7.0, &[(0, -1, 0), (1, 1, 3)]), &[7., 7.], 0.0);
        assert_close(&lax::pad(array![1.0, 2.0], 7.0, &[(-5, 5, 0)]), &[7., 7.], 0.0);
        assert_close(&lax::pad(array![1.0, 2.0], 7.0, &[(4, -4, 1)]), &[7., 7., 7.], 0.0);
        assert_close(&lax::concatenate(&[empty, jnp::ones([2, 1])], 1), &[1., 1.], 0.0);
    });
}

#[test]
fn constant_integers_compare_by_their_sign() {
    #[jit]
    fn below_one() -> [Array; 4] {
        [DType::I8, DType::I32, DType::I64, DType::U32].map(|dtype| jnp::astype(-1, dtype).lt(1))
    }
    on_each_backend(|| {
        assert_eq!(below_one().map(|x| x.item::<bool>().unwrap()), [true, true, true, false]);
    });
}

#[test]
fn constant_integers_divide_by_zero_as_others_do() {
    #[jit]
    fn corners(dtype: DType) -> [Array; 4] {
        let (x, y) = (jnp::arange(3).astype(dtype) + 6, jnp::arange(3).astype(dtype));
        let (least, minus_one) = (jnp::arange(1) + i32::MIN, jnp::arange(1) - 1);
        [x / y, x % y, least / minus_one, least % minus_one]
    }
    on_each_backend(|| {
        for (dtype, all_ones) in
            [(DType::U8, 255.0), (DType::U32, 4294967295.0), (DType::I64, -1.0)]
        {
            let [quotient, remainder, overflow, rest] = corners(dtype);
            assert_close(&quotient, &[all_ones, 7.0, 4.0], 0.0);
            assert_close(&remainder, &[6.0, 0.0, 0.0], 0.0);
            assert_close(&overflow, &[f64::from(i32::MIN)], 0.0);
            assert_close(&rest, &[0.0], 0.0);
        }
    });
}

#[test]
fn a_slice_of_a_slice_is_clamped_twice() {
    #[jit]
    fn nested(x: &Array, outer: Array, inner: Array) -> Array {
        lax::dynamic_slice(lax::dynamic_slice(x, &[outer], &[4]), &[inner], &[2])
    }
    on_each_backend(|| {
        for (outer, inner, first) in [(1, 5, 3.0), (9, 0, 6.0), (-20, 1, 1.0)] {
            let window = nested(&jnp::arange(10), Array::from(outer), Array::from(inner));
            assert_close(&window, &[first, first + 1.0], 0.0);
        }
    });
}
