//! The table of functions. `benches/jax/wide_functions.py` has the same rows.

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::ops;
use jax::prelude::*;

use crate::inputs::{self, Input};

/// What a function is defined for.
#[derive(Clone, Copy)]
pub struct Domain {
    pub dtypes: &'static [DType],
    pub has_gradient: bool,
}

const ANY: Domain =
    Domain { dtypes: &[DType::F32, DType::F64, DType::I32, DType::BF16], has_gradient: true };
const FLOAT: Domain = Domain { dtypes: &[DType::F32, DType::F64, DType::BF16], ..ANY };
const PRECISE: Domain = Domain { dtypes: &[DType::F32, DType::F64], ..ANY };
const ANY_FLAT: Domain = Domain { has_gradient: false, ..ANY };
const FLOAT_FLAT: Domain = Domain { has_gradient: false, ..FLOAT };
const PRECISE_FLAT: Domain = Domain { has_gradient: false, ..PRECISE };

pub struct Function {
    /// `family/name`.
    pub name: &'static str,
    pub inputs: fn(usize) -> Vec<Input>,
    pub domain: Domain,
    pub apply: fn(&[Array]) -> Array,
}

/// Families of rows `name(arguments: inputs) DOMAIN = body`.
macro_rules! functions {
    ($($family:ident { $($name:ident($($x:tt),*; $inputs:ident) $domain:ident = $body:expr;)* })*) => {
        &[$($(Function {
            name: concat!(stringify!($family), "/", stringify!($name)),
            inputs: inputs::$inputs,
            domain: $domain,
            apply: |arguments| {
                let [$($x),*] = arguments else { unreachable!("the row names each input") };
                $body
            },
        },)*)*]
    };
}

fn same() -> Conv {
    Conv::new().layout(("NHWC", "HWIO", "NHWC")).padding(Padding::Same)
}

#[jit]
fn diffuse(mut u: Array) -> Array {
    for _ in 0..4 {
        let around = u[(..-2, 1..-1)] + u[(2.., 1..-1)] + u[(1..-1, ..-2)] + u[(1..-1, 2..)];
        u = u.at[(1..-1, 1..-1)].set(0.25 * around);
    }
    u
}

#[jit]
fn smooth(rows: &Array) -> Array {
    let mut level = rows[0];
    for row in rows {
        level = 0.5 * level + row;
        level
    }
}

#[jit]
fn accumulate_rows(mut x: Array) -> Array {
    for i in 1..x.shape()[0] {
        x = x.at[i].add(0.5 * x[i - 1]);
    }
    x
}

pub const FUNCTIONS: &[Function] = functions! {
    cheap {
        add(x, y; two) ANY = x + y;
        add_row(x, y; with_row) ANY = x + y;
        chain(x, y; two) ANY = (x * y + x) * 3 - y;
        floor_divide(x, y; over_positive) ANY_FLAT = jnp::floor_divide(x * 9, y);
        remainder(x, y; over_positive) ANY = jnp::remainder(x * 9, y);
    }
    transcendental {
        exp(x; matrix) FLOAT = x.exp();
        log(x; positive) FLOAT = jnp::log(x);
        tanh(x; matrix) FLOAT = x.tanh();
        sin(x; matrix) FLOAT = x.sin();
        power(x, y; positive_first) FLOAT = jnp::power(x, y);
        arctan2(x, y; two) FLOAT = jnp::arctan2(x, y);
    }
    compare {
        less(x, y; two) ANY_FLAT = jnp::less(x, y);
        select(x, y; two) ANY = jnp::where_(jnp::less(x, y), x, -y);
    }
    cast {
        to_f16(x; matrix) ANY = x.astype(DType::F16);
        to_i8(x; matrix) ANY_FLAT = jnp::clip(x * 100, -100, 100).astype(DType::I8);
    }
    reduce {
        sum(x; positive) ANY = x.sum(..);
        sum_first(x; matrix) ANY = x.sum(0);
        sum_last(x; matrix) ANY = x.sum(1);
        max_middle(x; cube) ANY = jnp::max(x, 1);
        sum_narrow_first(x; narrow) ANY = x.sum(0);
        sum_narrow_last(x; narrow) ANY = x.sum(1);
        var(x; matrix) FLOAT = jnp::var(x, 1);
        prod_first(x; matrix) PRECISE = (x / 64 + 1).prod(0);
        prod_last(x; matrix) PRECISE = (x / 64 + 1).prod(1);
    }
    arg {
        argmax_first(x; matrix) ANY_FLAT = x.argmax(0);
        argmax_last(x; matrix) ANY_FLAT = x.argmax(1);
    }
    cumulative {
        cumsum_first(x; matrix) ANY = x.cumsum(0);
        cumsum_last(x; matrix) ANY = x.cumsum(1);
        cummax(x; vector) ANY_FLAT = lax::cummax(x, 0, false);
    }
    order {
        sort(x; matrix) ANY = jnp::sort(x, 1);
        argsort(x; matrix) ANY_FLAT = jnp::argsort(x, 0);
        top_k(x; matrix) ANY = lax::top_k(x, 3).0;
    }
    gather {
        take_rows(x, i; row_indices) ANY = jnp::take(x, i, 0);
        take_columns(x, i; column_indices) ANY = jnp::take(x, i, 1);
        take_elements(x, i; element_indices) ANY = x.get(i);
        take_along(x, i; indices_in_rows) ANY = jnp::take_along_axis(x, i, 1);
    }
    scatter {
        add_rows(x, i; row_indices) ANY = x.at(i).add(x);
        max_elements(x, i; element_indices) ANY_FLAT = x.at(i).max(x);
        segment_sum(x, i; labelled) PRECISE = ops::segment_sum(x, i, 7);
    }
    transpose {
        matrix(x; matrix) ANY = jnp::transpose(x);
        cube(x; cube) ANY = lax::transpose(x, &[2, 0, 1]);
        narrow(x; narrow) ANY = jnp::transpose(x);
        add(x; matrix) ANY = jnp::transpose(x) + 1;
    }
    layout {
        concatenate(x, y; two) ANY = jnp::concatenate([x, y], 1);
        interleave(x, y; two) ANY = jnp::stack([x, y], -1);
        pad(x; matrix) ANY = jnp::pad(x, 1);
        roll(x; matrix) ANY = jnp::roll(x, 2, 1);
        flip(x; matrix) ANY = jnp::flip(x, 1);
    }
    product {
        matmul(x, y; factors) ANY = x.matmul(y);
        matrix_vector(x, y; with_row) ANY = x.matmul(y);
        vector_matrix(x, y; with_column) ANY = y.matmul(x);
        batched(x, y; small_matrices) ANY = x.matmul(y);
    }
    einsum {
        scores(q, k; heads) FLOAT = jnp::einsum("bqhd,bkhd->bhqk", [q, k]);
        row_dots(x, y; two) ANY = jnp::einsum("ij,ij->i", [x, y]);
    }
    window {
        conv(x, w; filtered) FLOAT = lax::conv_general_dilated(x, w, &same());
        pointwise(x, w; pointwise) FLOAT = lax::conv_general_dilated(x, w, &same());
        depthwise(x, w; depthwise) FLOAT = lax::conv_general_dilated(x, w, &same().feature_groups(19));
        max_pool(x; pictures) FLOAT = lax::reduce_window(x, Pooling::Max, &Window::tiles([1, 2, 2, 1]));
        sum_pool(x; pictures) FLOAT = lax::reduce_window(x, Pooling::Sum, &Window::new([1, 3, 3, 1]));
    }
    nn {
        softmax(x; matrix) FLOAT = nn::softmax(x, -1);
        log_softmax_narrow(x; narrow) FLOAT = nn::log_softmax(x, -1);
        gelu(x; matrix) FLOAT = nn::gelu(x);
        // By itself it has a constant sum of squares, whose gradient is only rounding error.
        standardize(x; matrix) FLOAT = nn::standardize(x, 0) + x;
    }
    control {
        stencil(x; matrix) FLOAT = diffuse(x.clone());
        scan_rows(x; matrix) FLOAT = smooth(x);
        update_rows(x; matrix) FLOAT_FLAT = accumulate_rows(x.clone());
    }
    random {
        uniform(x, seed; seeded) FLOAT_FLAT = random::uniform(random::key(seed), (x.shape(), x.dtype()));
        normal(x, seed; seeded) FLOAT_FLAT = random::normal(random::key(seed), (x.shape(), x.dtype()));
        randint(x, seed; seeded) PRECISE_FLAT = random::randint(random::key(seed), x.shape(), 0, 1000);
        categorical(x, seed; seeded) PRECISE_FLAT = random::categorical(random::key(seed), x, ());
    }
    linalg {
        cholesky(a, _; system) PRECISE = linalg::cholesky(a);
        solve(a, b; system) PRECISE = linalg::solve(a, b);
        qr(a, _; system) PRECISE = linalg::qr(a).1.abs();
        eigh(a, _; system) PRECISE = linalg::eigh(a).0;
        small_solves(a, b; small_systems) PRECISE = linalg::solve(a, b);
    }
    fft {
        rfft(x; matrix) PRECISE = fft::rfft(x).abs();
        fft2(x; matrix) PRECISE = fft::fft2(x).abs();
    }
    special {
        erf(x; matrix) FLOAT = special::erf(x);
        gammaln(x; positive) PRECISE = special::gammaln(x);
        logsumexp(x; matrix) FLOAT = special::logsumexp(x, 1);
    }
    complex {
        multiply(x, y; two_complex) PRECISE_FLAT = x * y;
        divide(x, y; two_complex) PRECISE_FLAT = x / y;
    }
};

type Matrix = ndarray::Array2<f32>;
type Rival = fn(&[Matrix]) -> ndarray::ArrayD<f32>;

/// The same function in `ndarray`, for some of those that take matrices.
pub fn in_ndarray(name: &str) -> Option<Rival> {
    use ndarray::Axis;
    Some(match name {
        "cheap/add" => |x| (&x[0] + &x[1]).into_dyn(),
        "cheap/chain" => |x| ((&x[0] * &x[1] + &x[0]) * 3.0 - &x[1]).into_dyn(),
        "transcendental/exp" => |x| x[0].exp().into_dyn(),
        "reduce/sum_first" => |x| x[0].sum_axis(Axis(0)).into_dyn(),
        "reduce/sum_last" => |x| x[0].sum_axis(Axis(1)).into_dyn(),
        "transpose/matrix" => |x| x[0].t().as_standard_layout().into_owned().into_dyn(),
        "product/matmul" => |x| x[0].dot(&x[1]).into_dyn(),
        _ => return None,
    })
}
