//! Values and derivatives that are normal numbers, at arguments where a careless formula would
//! overflow, underflow or cancel. Each expected value is a closed form in plain Rust.

use std::f64::consts::LN_2;

use jax::prelude::*;
use jax::{Complex, Modes, check_grads};
use jax_workspace::on_each_backend;

type C = Complex<f64>;

/// Each float and its largest value.
const FLOATS: [(DType, f64); 2] = [(DType::F32, f32::MAX as f64), (DType::F64, f64::MAX)];

fn scalar(number: impl Into<C>, dtype: DType) -> Array {
    let number: C = number.into();
    if dtype.is_complex() { Array::from(vec![number]) } else { Array::from(vec![number.re]) }
        .astype(dtype)
}

/// The error is relative however small the expected value is.
#[track_caller]
fn assert_near(actual: &Array, expected: impl Into<C>) {
    let (got, expected) = (actual.astype(DType::C128).to_vec::<C>().unwrap()[0], expected.into());
    let precision = jnp::finfo(actual.dtype());
    let allowed = (expected * (8.0 * precision.eps)).norm();
    assert!((got - expected).norm() <= allowed, "got {got:e}, not {expected:e}, in {actual:?}");
}

/// Checks the derivative along the real axis, in forward and in reverse mode.
#[track_caller]
fn assert_slope(f: impl Fn(&Array) -> Array, x: &Array, expected: impl Into<C> + Copy) {
    // One program, since XLA compiles slowly.
    let (forward, reverse) = jit(|x: &Array| {
        let (y, forward) = jvp(&f)(x, &jnp::ones_like(x));
        let reverse = vjp(&f)(x).1(&jnp::ones_like(&y));
        (forward, if y.dtype().is_complex() { reverse } else { reverse.real() })
    })(x);
    assert_near(&forward, expected);
    assert_near(&reverse, expected);
}

#[test]
fn a_magnitude_that_overflows_has_a_gradient() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            let [x, y] = [0.72 * max, 0.96 * max].map(|part| scalar(part, dtype));
            let gradient = grad_at(&lax::complex(&x, &y), |z| z.abs().sum(..));
            assert_near(&gradient, C::new(0.6, -0.8));
            assert_slope(|x| x.hypot(&y), &x, 0.6);
            assert_slope(|y| x.hypot(y), &y, 0.8);
            let [x, y] = [-0.48, 0.48].map(|power| scalar(max.powf(power), dtype));
            assert_slope(|x| x.hypot(&y), &x, max.powf(-0.96));
        }
    });
}

#[test]
fn an_angle_has_a_slope_far_from_zero_and_close_to_it() {
    on_each_backend(|| {
        for (dtype, max) in [(DType::F16, 65504.0), FLOATS[0], FLOATS[1]] {
            for unit in [max.powf(0.6), max.powf(-0.7)] {
                let [x, y] = [3.0 * unit, 4.0 * unit].map(|part| scalar(part, dtype));
                assert_slope(|x| x.atan2(&y), &x, 0.16 / unit);
                assert_slope(|y| x.atan2(y), &y, -0.12 / unit);
            }
        }
        let [one, infinity] = [1.0, f64::INFINITY].map(|x| scalar(x, DType::F32));
        assert_slope(|x| x.atan2(&one), &infinity, 0.0);
        let z = scalar(C::new(3e30, 4e30), DType::C64);
        assert_slope(|z| jnp::angle(z), &z, -1.6e-31);
    });
}

#[test]
fn the_slope_of_rsqrt_reaches_the_top_of_the_range() {
    on_each_backend(|| {
        for (dtype, x) in [(DType::F32, 1.5e-26f64), (DType::F64, 2.2e-206)] {
            assert_slope(|x| lax::rsqrt(x), &scalar(x, dtype), -0.5 / x.sqrt() / x);
        }
    });
}

#[test]
fn the_slope_of_expm1_does_not_cancel() {
    on_each_backend(|| {
        for (dtype, _) in FLOATS {
            for x in [-10f64, -40.0] {
                assert_slope(|x| x.exp_m1(), &scalar(x, dtype), x.exp());
                assert_slope(|x| nn::elu(x), &scalar(x, dtype), x.exp());
                let z = C::new(x, 1.0);
                assert_slope(|z| z.exp_m1(), &scalar(z, dtype.promote(DType::C64)), z.exp());
            }
        }
    });
}

#[test]
fn inverse_sines_have_slopes_where_the_square_overflows() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            let size = max.powf(0.7);
            for x in [size, -size] {
                assert_slope(|x| x.asinh(), &scalar(x, dtype), 1.0 / size);
            }
            for (re, im) in [(0.6, 0.8), (-0.6, 0.8), (-0.6, -0.8), (0.6, -0.8)] {
                let z = scalar(C::new(re, im) * size, dtype.promote(DType::C64));
                let inverse = C::new(re, -im) / size;
                assert_slope(|z| z.asinh(), &z, inverse * re.signum());
                assert_slope(|z| z.asin(), &z, C::i() * inverse * im.signum());
                assert_slope(|z| z.acos(), &z, -C::i() * inverse * im.signum());
            }
        }
    });
}

#[test]
fn complex_exp2_is_finite_while_its_parts_are() {
    on_each_backend(|| {
        for (dtype, x) in [(DType::C64, 128.25f64), (DType::C128, 1024.25)] {
            let z = scalar(C::new(x, 1.0), dtype);
            let expected = C::from_polar((x - 1.0).exp2(), LN_2) * 2.0;
            assert_near(&z.exp2(), expected);
            assert_slope(|z| z.exp2(), &z, expected * LN_2);
        }
    });
}

#[test]
fn a_negative_power_has_a_slope_where_its_square_is_out_of_range() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            for exponent in [-2, -3, -7] {
                let reach = (max.log2() * 0.9 / f64::from(1 - exponent)).floor();
                for x in [reach.exp2(), -(-reach).exp2()] {
                    let slope = f64::from(exponent) * x.powi(exponent - 1);
                    assert_slope(|x| x.pow(exponent), &scalar(x, dtype), slope);
                    assert_slope(|z| z.pow(exponent), &scalar(x, dtype.promote(DType::C64)), slope);
                }
            }
        }
        check_grads(|x: &Array| x.pow(-3), &array![-1.5f64, 2.0], 3, Modes::Both).unwrap();
    });
}

#[test]
fn a_negative_complex_power_that_underflows_is_zero() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            let z = lax::complex(scalar(max.powf(0.6), dtype), scalar(-max.powf(0.7), dtype));
            for exponent in [-2, -3, -7] {
                assert_near(&z.pow(exponent), 0.0);
                assert_slope(|z| z.pow(exponent), &z, 0.0);
            }
        }
    });
}

#[test]
fn celu_has_a_slope_in_a_tiny_alpha() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            let alpha = scalar(max.powf(-0.7), dtype);
            for x in [-1.0, -max] {
                assert_slope(|alpha| nn::celu_with(scalar(x, dtype), alpha), &alpha, -1.0);
            }
        }
        let point = (array![-1.5f64, 2.0], array![0.75f64, 3.0]);
        let celu = |(x, alpha): &(Array, Array)| nn::celu_with(x, alpha);
        check_grads(celu, &point, 2, Modes::Both).unwrap();
    });
}

#[test]
fn squareplus_depends_on_b_where_the_square_overflows() {
    on_each_backend(|| {
        for (dtype, max) in FLOATS {
            // With `b = 9u^2` and `x = 4u`, the root is `5u`.
            let unit = 0.3 * max.sqrt();
            let b = scalar(9.0 * unit * unit, dtype);
            for (x, value) in [(4.0, 4.5), (-4.0, 0.5)] {
                let (x, slope) = (scalar(x * unit, dtype), value / 5.0);
                assert_near(&nn::squareplus_with(&x, &b), value * unit);
                assert_slope(|x| nn::squareplus_with(x, &b), &x, slope);
                assert_slope(|b| nn::squareplus_with(&x, b), &b, 0.05 / unit);
            }
            let x = scalar(max.powf(0.7), dtype);
            assert_slope(|b| nn::squareplus_with(&x, b), &scalar(4.0, dtype), 0.25 / max.powf(0.7));
        }
        let point = (array![-1.5f64, 0.5], array![0.75f64, 3.0]);
        let squareplus = |(x, b): &(Array, Array)| nn::squareplus_with(x, b);
        check_grads(squareplus, &point, 2, Modes::Both).unwrap();
    });
}

#[test]
fn squareplus_keeps_its_curvature_where_it_is_nearly_straight() {
    let slope = |x: &Array| grad_at(x, |x| nn::squareplus(x).sum(..));
    on_each_backend(|| {
        for (dtype, _) in FLOATS {
            for x in [-1e4f64, 1e4] {
                assert_slope(slope, &scalar(x, dtype), 2.0 * (x * x + 4.0).powf(-1.5));
            }
            assert_near(&slope(&scalar(f64::INFINITY, dtype)), 1.0);
        }
    });
}

#[test]
fn gelu_has_a_slope_where_the_square_overflows() {
    on_each_backend(|| {
        for (dtype, max) in [(DType::F16, 65504.0), FLOATS[0], FLOATS[1]] {
            for (sign, slope) in [(1.0, 1.0), (-1.0, 0.0)] {
                assert_slope(|x| nn::gelu(x), &scalar(sign * max.powf(0.7), dtype), slope);
            }
        }
    });
    check_grads(|x: &Array| nn::gelu(x), &array![-1.5f64, 0.5], 3, Modes::Both).unwrap();
}
