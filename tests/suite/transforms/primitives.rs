//! One row for each primitive, run under every transformation on both back ends.

use std::collections::BTreeSet;

use jax::jnp::{Mode, step};
use jax::lax::{Conv, Pooling, ScanOptions, Window};
use jax::linalg::Triangle;
use jax::prelude::*;
use jax::sharding::{Mesh, shard_map, spec, with_sharding_constraint};
use jax_workspace::Dice;

use super::laws::{self, about};
use super::user_primitives::Scale;

#[derive(Clone, Copy, Debug)]
enum Input {
    /// From -1 to 1.
    Signed(&'static [usize]),
    /// From 0.5 to 2.5.
    Positive(&'static [usize]),
    Complex(&'static [usize]),
    /// `int32` from -5 to 4.
    Integer(&'static [usize]),
    Flag(&'static [usize]),
}

use Input::*;

impl Input {
    fn draw(self, dice: &mut Dice) -> Array {
        match self {
            Signed(shape) => dice.signed(shape),
            Positive(shape) => dice.signed(shape) + 1.5,
            Complex(shape) => lax::complex(dice.signed(shape), dice.signed(shape)),
            Integer(shape) => (dice.signed(shape) * 5.0).floor().astype(DType::I32),
            Flag(shape) => dice.signed(shape).gt(0.0),
        }
    }
}

struct Row {
    primitive: &'static str,
    inputs: &'static [Input],
    f: fn(&[Array]) -> Vec<Array>,
}

impl Row {
    fn draw(&self, seed: u64) -> Vec<Array> {
        let mut dice = Dice(seed);
        self.inputs.iter().map(|input| input.draw(&mut dice)).collect()
    }
}

macro_rules! rows {
    ($($primitive:literal ($($name:ident: $input:expr),*) => $body:expr;)*) => {
        &[$(Row {
            primitive: $primitive,
            inputs: &[$($input),*],
            f: |inputs| {
                let [$($name),*] = inputs else { unreachable!() };
                tree::leaves(&$body).into_iter().cloned().collect()
            },
        }),*]
    };
}

fn pool(x: &Array, pooling: Pooling) -> Array {
    lax::reduce_window(x, pooling, &Window::new([2, 3]).strides([1, 2]).padding([(0, 1), (1, 1)]))
}

/// A matrix that is well conditioned, and whose eigenvalues are well apart.
fn general(x: &Array) -> Array {
    let x = x.tanh() / 8;
    jnp::diag(jnp::arange(5) + 1, 0).astype(x.dtype()) + x
}

fn definite(x: &Array) -> Array {
    general(x) + general(x).t().conj()
}

/// Large enough for a factorisation to be a primitive.
const S: &[usize] = &[5, 5];
const M: &[usize] = &[3, 4];
const T: &[usize] = &[2, 3, 4];

#[rustfmt::skip]
const ROWS: &[Row] = rows! {
    "iota" (x: Signed(M)) => x * lax::broadcasted_iota(x.dtype(), M, 1);
    "neg" (x: Signed(M), z: Complex(M)) => (lax::neg(x), lax::neg(z));
    "abs" (x: Signed(M), z: Complex(M)) => (lax::abs(x), lax::abs(z));
    "sign" (x: Signed(M)) => lax::sign(x);
    "floor" (x: Positive(M)) => lax::floor(x);
    "ceil" (x: Positive(M)) => lax::ceil(x);
    "round" (x: Positive(M)) => lax::round(x);
    "round_even" (x: Positive(M)) => lax::round_even(x);
    "sqrt" (x: Positive(M), z: Complex(M)) => (lax::sqrt(x), lax::sqrt(z));
    "rsqrt" (x: Positive(M), z: Complex(M)) => (lax::rsqrt(x), lax::rsqrt(z));
    "cbrt" (x: Positive(M)) => lax::cbrt(x);
    "exp" (x: Signed(M), z: Complex(M)) => (lax::exp(x), lax::exp(z));
    "expm1" (x: Signed(M), z: Complex(M)) => (lax::expm1(x), lax::expm1(z));
    "log" (x: Positive(M), z: Complex(M)) => (lax::log(x), lax::log(z));
    "log1p" (x: Positive(M), z: Complex(M)) => (lax::log1p(x), lax::log1p(z));
    "logistic" (x: Signed(M), z: Complex(M)) => (lax::logistic(x), lax::logistic(z));
    "sin" (x: Signed(M), z: Complex(M)) => (lax::sin(x), lax::sin(z));
    "cos" (x: Signed(M), z: Complex(M)) => (lax::cos(x), lax::cos(z));
    "tan" (x: Signed(M), z: Complex(M)) => (lax::tan(x), lax::tan(z));
    "tanh" (x: Signed(M), z: Complex(M)) => (lax::tanh(x), lax::tanh(z));
    "erf" (x: Signed(M)) => lax::erf(x);
    "erf_inv" (x: Signed(M)) => lax::erf_inv(x / 2);
    "not" (n: Integer(M), p: Flag(M)) => (!n, !p);
    "is_finite" (x: Signed(M)) => lax::is_finite(lax::log(x));
    "population_count" (n: Integer(M)) => lax::population_count(n);
    "clz" (n: Integer(M)) => lax::clz(n);
    "real" (z: Complex(M)) => lax::real(z);
    "imag" (z: Complex(M)) => lax::imag(z);

    "add" (x: Signed(M), y: Signed(M)) => lax::add(x, y);
    "sub" (x: Signed(M), y: Signed(M)) => lax::sub(x, y);
    "mul" (x: Signed(M), y: Signed(M)) => lax::mul(x, y);
    "mul" (z: Complex(M), w: Complex(M)) => lax::mul(z, w);
    "div" (x: Signed(M), y: Positive(M)) => lax::div(x, y);
    "div" (z: Complex(M), w: Complex(M)) => lax::div(z, w + 2);
    "rem" (x: Positive(M), y: Positive(M)) => lax::rem(x, y);
    "pow" (x: Positive(M), y: Signed(M)) => lax::pow(x, y);
    "pow" (z: Complex(M), w: Complex(M)) => lax::pow(z, w);
    "max" (x: Signed(M), y: Signed(M)) => lax::max(x, y);
    "min" (x: Signed(M), y: Signed(M)) => lax::min(x, y);
    "atan2" (x: Signed(M), y: Positive(M)) => lax::atan2(x, y);
    "and" (n: Integer(M), m: Integer(M)) => n & m;
    "or" (n: Integer(M), m: Integer(M)) => n | m;
    "xor" (n: Integer(M), m: Integer(M)) => n ^ m;
    "shift_left" (n: Integer(M), m: Integer(M)) => lax::shift_left(n, m);
    "shift_right_logical" (n: Integer(M), m: Integer(M)) => lax::shift_right_logical(n, m);
    "shift_right_arithmetic" (n: Integer(M), m: Integer(M)) => lax::shift_right_arithmetic(n, m);
    "complex" (x: Signed(M), y: Signed(M)) => lax::complex(x, y);
    "eq" (n: Integer(M), m: Integer(M)) => n.eq(m);
    "ne" (n: Integer(M), m: Integer(M)) => n.ne(m);
    "lt" (n: Integer(M), m: Integer(M)) => n.lt(m);
    "le" (n: Integer(M), m: Integer(M)) => n.le(m);
    "gt" (n: Integer(M), m: Integer(M)) => n.gt(m);
    "ge" (n: Integer(M), m: Integer(M)) => n.ge(m);
    "select" (p: Flag(M), x: Signed(M), y: Signed(M)) => lax::select(p, x, y);
    "convert_element_type" (x: Signed(M), z: Complex(M)) => (x.astype(z.dtype()), z.astype(x.dtype()), (x * 9).astype(DType::I16));
    "bitcast_convert_type" (n: Integer(M)) => lax::bitcast_convert_type(n, DType::U32);
    "threefry2x32" (n: Integer(&[])) => random::bits(random::key(n), (M, DType::U32));

    "broadcast_in_dim" (x: Signed(&[3, 1])) => lax::broadcast_in_dim(x, &[2, 3, 2, 4], &[1, 3]);
    "reshape" (x: Signed(T)) => x.reshape([4, 6]);
    "transpose" (x: Signed(T)) => x.transpose([2, 0, 1]);
    "slice" (x: Signed(T)) => lax::slice(x, &[1, 0, 1], &[2, 3, 4], &[1, 2, 2]);
    "pad" (x: Signed(M), y: Signed(&[])) => (lax::pad(x, y, &[(1, 2, 1), (0, 1, 0)]), lax::pad(x, y, &[(-1, 2, 2), (1, -2, 0)]));
    "rev" (x: Signed(T)) => lax::rev(x, &[0, 2]);
    "concatenate" (x: Signed(M), y: Signed(&[3, 2])) => jnp::concatenate([x, y, x], 1);

    "reduce_sum" (x: Signed(T)) => lax::reduce_sum(x, &[0, 2]);
    "reduce_prod" (x: Signed(T)) => (lax::reduce_prod(x, &[0, 2]), lax::reduce_prod(x * jnp::arange(4).astype(x.dtype()), &[2]));
    "reduce_max" (x: Signed(T)) => lax::reduce_max(x, &[1]);
    "reduce_min" (x: Signed(T)) => lax::reduce_min(x, &[0, 1]);
    "reduce_and" (n: Integer(T)) => lax::reduce_and(n, &[0]);
    "reduce_or" (n: Integer(T)) => lax::reduce_or(n, &[1]);
    "reduce_xor" (n: Integer(T)) => lax::reduce_xor(n, &[1, 2]);
    "argmax" (x: Signed(T)) => lax::argmax(x, 1, DType::I32);
    "argmin" (x: Signed(T)) => lax::argmin(x, 2, DType::U8);
    "cumsum" (x: Signed(M)) => (lax::cumsum(x, 0, false), lax::cumsum(x, 1, true));
    "cumprod" (x: Signed(&[2, 7])) => (lax::cumprod(x, 0, false), lax::cumprod(x, 1, true));
    "cummax" (x: Signed(&[3, 6])) => (lax::cummax(x, 0, true), lax::cummax(x, 1, false));
    "cummin" (x: Signed(&[1, 5])) => (lax::cummin(x, 0, true), lax::cummin(x, 1, false));
    "dot_general" (x: Signed(M), y: Signed(&[4, 2])) => x.matmul(y);
    "dot_general" (x: Signed(&[2, 3, 4, 2]), y: Signed(&[2, 5, 3, 2])) => lax::dot_general(x, y, (&[0, 3], &[3, 0]), (&[1], &[2]));
    "dot_general" (z: Complex(M), w: Complex(&[4])) => z.matmul(w);
    "conv_general_dilated" (x: Signed(&[2, 4, 6]), w: Signed(&[2, 2, 3])) => {
        lax::conv_general_dilated(x, w, &Conv::new().strides([2]).padding([(1, 2)]).rhs_dilation([2]).feature_groups(2))
    };
    "reduce_window_sum" (x: Signed(M)) => pool(x, Pooling::Sum);
    "reduce_window_max" (x: Signed(M)) => pool(x, Pooling::Max);
    "reduce_window_min" (x: Signed(M)) => pool(x, Pooling::Min);
    "argmax_window" (x: Signed(M)) => jvp(|x: &Array| pool(x, Pooling::Max))(x, x);
    "argmin_window" (x: Signed(M)) => jvp(|x: &Array| pool(x, Pooling::Min))(x, x);
    "gather" (x: Signed(T), i: Integer(&[2, 2]), j: Integer(&[2])) => (x.get((.., i, j)), x.at((j, 1.., i)).fill_value(1).get());
    "gather" (x: Signed(M), i: Integer(&[])) => lax::dynamic_slice(x, &[i.clone(), i + 1], &[2, 2]);
    "scatter" (x: Signed(M), y: Signed(&[2, 2]), i: Integer(&[])) => lax::dynamic_update_slice(x, y, &[i.clone(), i - 1]);
    // Any of overlapping updates may win, so here they are equal. Only one may get the gradient.
    "scatter" (x: Signed(M), y: Signed(&[3, 2]), i: Integer(&[6])) => x.at((i, step(.., -2))).set(y.get(i));
    "scatter_add" (x: Signed(M), y: Signed(&[3, 6]), i: Integer(&[6])) => (x.at((.., i)).add(y), x.at((.., i)).mode(Mode::Clip).add(y));
    "scatter_mul" (x: Signed(M), y: Signed(&[2, 4]), i: Integer(&[])) => x.at(jnp::stack([i, &(i + 1)], 0)).unique_indices().multiply(y);
    "scatter_max" (x: Signed(M), y: Signed(&[6, 4]), i: Integer(&[6])) => x.at(i).max(y);
    "scatter_min" (x: Signed(M), y: Signed(&[6, 4]), i: Integer(&[6])) => x.at(i).mode(Mode::Clip).min(y);
    "sort" (n: Integer(T), x: Signed(T), y: Signed(T)) => lax::sort(&[n.clone(), x.clone(), y.clone()], 1, 2);
    "top_k" (x: Signed(T)) => lax::top_k(x, 2);

    "cholesky" (x: Signed(S)) => linalg::cholesky(definite(x));
    "triangular_solve" (x: Signed(S), y: Signed(&[5])) => linalg::solve_triangular(general(x), y.tanh(), Triangle::Lower);
    "lu" (x: Signed(S)) => linalg::lu(general(x));
    "linear_solve" (x: Signed(S), y: Signed(&[5])) => linalg::solve(general(x), y.tanh());
    "qr" (x: Signed(S)) => linalg::qr(general(x));
    "eigh" (x: Signed(S)) => {
        let (values, vectors) = linalg::eigh(definite(x));
        (&vectors * values.ln()).matmul(vectors.t().conj())
    };
    "eig" (x: Signed(S)) => linalg::eigvals(general(x)).sqrt().sum(..);
    "svd" (x: Signed(S)) => linalg::svdvals(general(x));
    "fft" (x: Signed(M), z: Complex(M)) => (fft::fft(z), fft::ifft(z), fft::rfft((x * jnp::ones(())).tanh()), fft::irfft(z));

    "cond" (p: Flag(&[]), x: Signed(M), y: Signed(&[4])) => lax::cond(p, || (x * y * x, y.clone()), || (x - y, y * y));
    "cond" (i: Integer(&[]), x: Signed(&[])) => lax::switch(i, 3, |branch| lax::integer_pow(x, branch as i64 + 1));
    "scan" (c: Signed(&[4]), xs: Signed(M), w: Signed(&[4])) => lax::scan(c.clone(), xs, |c, x| (&c * (w * w) + &x, c * x));
    "scan" (c: Signed(&[]), xs: Signed(&[5])) => {
        let options = ScanOptions { reverse: true, unroll: 2, ..ScanOptions::default() };
        lax::scan_with(options, (c.clone(), jnp::ones_like(c)), xs, |(a, b), x| ((&b * &x, &a + x), a * b))
    };
    "while" (n: Integer(&[]), x: Signed(&[2]), w: Signed(&[2])) => lax::fori_loop(0, n + 5, x.clone(), |_, x| x * w - w * w);
    "while" (x: Positive(&[]), y: Signed(&[])) => lax::while_loop((x.clone(), y.clone()), |(x, _)| x.lt(9), |(x, y)| (&x * 2, y * x / 4));

    "optimization_barrier" (x: Signed(M), y: Signed(&[4])) => lax::optimization_barrier(&(x * y, y * y));
    "stop_gradient" (n: Integer(M), x: Signed(M)) => x * lax::stop_gradient(&n.astype(x.dtype()));
    "optimization_barrier" (x: Signed(M), n: Integer(M)) => lax::optimization_barrier(&(x * x, n));
    "top_k" (x: Signed(M)) => lax::top_k(x, 2);
    "checkpoint" (x: Signed(M), y: Signed(&[4])) => checkpoint(|x: &Array| x * x * y)(x);
    "custom_jvp" (x: Signed(M), y: Signed(&[4])) => custom_jvp(|x: &Array| x * x * y, |x, _, dx| dx * x * y * 2)(x);
    "sharding_constraint" (x: Signed(M)) => with_sharding_constraint(x * x, one_device().sharding("i"));
    "shard_map" (x: Signed(M), y: Signed(&[4])) => shard_map(one_device(), [spec("i")], [spec(())], |x: &Array| lax::psum(x * x, "i") * lax::pmax(x * y, "i"))(x);
    "scale" (x: Signed(M)) => Scale(3.0).apply(&x.astype(DType::F64));
};

/// The tests of sharding have several.
fn one_device() -> Mesh {
    Mesh::new([("i", 1)]).unwrap()
}

/// These have no value of their own to check here. `custom.rs` and the tests of the language run
/// them under each transformation.
const CHECKED_ELSEWHERE: [&str; 4] = ["constant", "custom_vjp", "assert", "print"];

fn for_each_row(check: impl Fn(&Row)) {
    jax::with_default_device(&jax_workspace::engine(), || {
        ROWS.iter().for_each(|row| about((row.primitive, row.inputs), || check(row)));
    });
}

#[test]
fn every_primitive_has_a_row() {
    for_each_row(|row| {
        assert!(
            make_jaxpr(row.f)(&row.draw(0)).primitives().iter().any(|name| name == row.primitive)
        )
    });
    let covered: BTreeSet<_> =
        ROWS.iter().map(|row| row.primitive).chain(CHECKED_ELSEWHERE).collect();
    let missing: Vec<_> =
        jax::primitive::built_in().filter(|name| !covered.contains(name)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn compiled_equals_eager() {
    for_each_row(|row| laws::compiled_equals_eager(&row.f, &row.draw(1)));
}

#[test]
fn derivatives_match_finite_differences_to_second_order() {
    for_each_row(|row| laws::derivatives_match_finite_differences(&row.f, &row.draw(2)));
}

#[test]
fn vmap_on_each_axis_equals_a_loop() {
    for_each_row(|row| laws::vmap_equals_a_loop(&row.f, &[3, 4, 5].map(|seed| row.draw(seed))));
}

/// The engine compiles a long loop over small arrays in another way than anything else.
#[test]
fn a_long_loop_equals_vmap_in_every_dtype() {
    for_each_row(|row| {
        for dtype in DType::ALL {
            let lanes: Vec<_> = (0..16).map(|seed| converted(row, dtype, seed)).collect();
            let batch: Vec<_> = (0..row.inputs.len())
                .map(|input| jnp::stack(lanes.iter().map(|lane| &lane[input]), 0))
                .collect();
            if accepts(row, &lanes[0]) {
                about(dtype, || {
                    laws::assert_all_close(
                        &lax::map(&batch, |inputs| (row.f)(&inputs)),
                        &vmap(row.f)(&batch),
                    )
                });
            }
        }
    });
}

#[test]
fn the_back_ends_agree_on_batched_values_and_derivatives() {
    for_each_row(|row| {
        let batch =
            tree::map2(&row.draw(6), &row.draw(7), |first, second| jnp::stack([first, second], 0));
        let plain_and_batched = |batch: &[Array]| {
            let all = |inputs: &[Array]| laws::with_derivatives(&row.f, inputs);
            [all(&tree::map(batch, |lanes| lanes.get(0))), vmap(all)(batch)].concat()
        };
        laws::back_ends_agree(&plain_and_batched, &batch);
    });
}

#[test]
fn the_back_ends_agree_in_every_dtype() {
    for_each_row(|row| {
        let variants = DType::ALL.iter().map(|&dtype| converted(row, dtype, 8));
        let variants: Vec<_> = variants.filter(|inputs| accepts(row, inputs)).collect();
        assert!(!variants.is_empty());
        laws::back_ends_agree(
            &|all| all.chunks(row.inputs.len()).flat_map(row.f).collect(),
            &variants.concat(),
        );
    });
}

#[test]
fn stablehlo_reads_back_as_it_was_written_in_every_dtype() {
    for_each_row(|row| {
        let variants = DType::ALL.iter().map(|&dtype| converted(row, dtype, 9));
        let variants: Vec<_> = variants.filter(|inputs| accepts(row, inputs)).collect();
        let all = |all: &[Array]| all.chunks(row.inputs.len()).flat_map(row.f).collect();
        if let Err(error) = laws::survives_export(&all, &variants.concat()) {
            assert!(error.message().starts_with("export: "), "{error}");
        }
    });
}

#[test]
fn derivatives_survive_stablehlo() {
    for_each_row(|row| {
        let inputs = &row.draw(10);
        match laws::reloaded(&row.f, inputs) {
            Ok(module) => laws::assert_all_close(
                &laws::with_derivatives(&|inputs| module.call(inputs).unwrap(), inputs),
                &laws::with_derivatives(&row.f, inputs),
            ),
            Err(error) => assert!(["eig", "scale"].contains(&row.primitive), "{error}"),
        }
    });
}

fn accepts(row: &Row, inputs: &[Array]) -> bool {
    jax::catch(|| make_jaxpr(row.f)(inputs)).is_ok()
}

/// The row's inputs, with its numbers in `dtype`. Integers that index or count stay as they are.
fn converted(row: &Row, dtype: DType, seed: u64) -> Vec<Array> {
    let only_integers = row.inputs.iter().all(|input| matches!(input, Integer(_) | Flag(_)));
    let convert = |(input, x): (&Input, Array)| match input {
        Signed(_) | Positive(_) if dtype.is_inexact() => x.astype(dtype),
        Signed(_) | Positive(_) => (x * 5).astype(DType::I32).astype(dtype),
        Integer(_) if only_integers => x.astype(dtype),
        Complex(_) if dtype.size() < 8 || dtype == DType::C64 => x.astype(DType::C64),
        _ => x,
    };
    row.inputs.iter().zip(row.draw(seed)).map(convert).collect()
}
