//! The time of one eager call on about ten elements, for each kind of primitive and the commonest
//! functions that are made of several.
//!
//! ```text
//! cargo bench --bench small_calls -- [TEXT]
//! ```

use std::hint::black_box;
use std::time::Instant;

use jax::lax::{Conv, Padding, Pooling, Window};
use jax::linalg::Triangle;
use jax::prelude::*;

const LIMIT_NS: f64 = 400.0;
const ROUNDS: usize = 41;
const CALLS_PER_ROUND: u32 = 1000;

type Row<'a> = (&'static str, &'a dyn Fn());

macro_rules! calls {
    ($($call:expr;)*) => { [$((stringify!($call), &(|| _ = black_box(&$call)) as &dyn Fn())),*] };
}

/// The median of each row. Their rounds alternate, so that a slow moment is spread over all.
fn nanoseconds(rows: &[Row]) -> Vec<f64> {
    let mut rounds = vec![Vec::new(); rows.len()];
    for _ in 0..ROUNDS {
        for ((_, call), times) in rows.iter().zip(&mut rounds) {
            call();
            let start = Instant::now();
            (0..CALLS_PER_ROUND).for_each(|_| call());
            times.push(start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS_PER_ROUND));
        }
    }
    let median = |mut times: Vec<f64>| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1;
    rounds.into_iter().map(median).collect()
}

fn report(rows: &[Row]) {
    let wanted =
        std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or_default();
    let rows: Vec<_> = rows.iter().copied().filter(|(call, _)| call.contains(&wanted)).collect();
    let mut timed: Vec<_> = nanoseconds(&rows).into_iter().zip(rows).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    timed.iter().for_each(|(time, (call, _))| println!("{time:6.0} ns  {call}"));
    if let Some((median, _)) = timed.get(timed.len() / 2) {
        let over = timed.iter().filter(|(time, _)| *time > LIMIT_NS).count();
        println!("median {median:.0} ns; {over} of {} over {LIMIT_NS} ns", timed.len());
    }
}

fn main() {
    let draw = |seed, shape: &[usize]| random::uniform(random::key(seed), shape) + 0.25;
    let (v, a, b, row) = (&draw(0, &[10]), &draw(1, &[3, 3]), &draw(2, &[3, 3]), &draw(3, &[3]));
    let (double, half) = (&v.astype(DType::F64), &v.astype(DType::BF16));
    let (n, z, mask) = (&(v * 9).astype(DType::I32), &lax::complex(v, v), &v.gt(0.5));
    let (w, m, y) = (&(v + 1), &(n + 1), &(z + 1));
    let (i, indices, order) = (&Array::from(2), &array![2, 0, 1], &jnp::argsort(a, 1));
    let definite = &(a.matmul(a.t()) + jnp::eye(3));
    let (image, kernel) = (&a.reshape([1, 1, 3, 3]), &b.reshape([1, 1, 3, 3]));
    let (same, window) = (&Conv::new().padding(Padding::Same), &Window::new([2, 2]));
    let words = &random::key_data(&random::key(7));
    let key = || random::wrap_key_data(words);
    report(&calls! {
        v + v; v * 2.0; 1.0 - v; v / w; v % w; -v; a + row;
        double * double; half * half; z * z; z / y;
        n + 1; n / m; n & m; n << 2; lax::population_count(n);
        v.abs(); v.floor(); v.sqrt(); v.exp(); v.ln(); v.sin(); v.tanh(); double.exp(); z.exp();
        v.pow(3); v.pow(v); jnp::arctan2(v, v); special::erf(v); lax::erf_inv(row);
        v.lt(v); v.gt(0.5); jnp::where_(mask, v, 0.0); jnp::maximum(v, 0.0); jnp::clip(v, 0, 1);
        v.astype(DType::I32); lax::bitcast_convert_type(v, DType::U32); z.real();

        jnp::zeros([10]); jnp::full([3, 3], 0.5); jnp::arange(10); jnp::eye(3);
        jnp::linspace(0.0, 1.0, 10); array![1.0, 2.0, 3.0];
        v.reshape([2, 5]); a.t(); row.broadcast_to([3, 3]); jnp::flip(v, 0); jnp::roll(v, 2, 0);
        jnp::pad(a, 1); jnp::concatenate([a, b], 1); jnp::stack([row, row], 0); jnp::tile(row, 3);

        v.sum(..); a.sum(0); a.prod(1); a.max(1); mask.any(..); a.mean(Keep(1)); jnp::var(a, 1);
        v.argmax(0); v.cumsum(0); jnp::sort(v, 0); jnp::argsort(v, 0); lax::top_k(v, 3);

        v.get(3); v.get(i); a.get((.., 1..)); v.get(indices); jnp::take_along_axis(a, order, 1);
        v.at(3).set(0.0); v.at(i).add(1.0); v.at(indices).add(row); v.at(indices).max(row);
        jax::ops::segment_sum(row, indices, 3);

        v.dot(v); a.matmul(row); a.matmul(b); jnp::outer(row, row); jnp::einsum("ij,kj->ik", [a, b]);
        lax::conv_general_dilated(image, kernel, same); lax::reduce_window(a, Pooling::Max, window);
        fft::fft(z); fft::rfft(v); fft::fft2(a);

        linalg::cholesky(definite); linalg::solve_triangular(a, row, Triangle::Lower); linalg::lu(a);
        linalg::solve(a, row); linalg::inv(a); linalg::det(a); linalg::qr(a); linalg::eigh(definite);
        linalg::svdvals(a); linalg::svd(a);

        nn::relu(v); nn::sigmoid(v); nn::gelu(v); nn::softmax(a, -1); nn::one_hot(indices, 3);
        special::logsumexp(v, 0); special::gammaln(v);
        random::split(key()); random::bits(key(), 10); random::uniform(key(), 10);
        random::normal(key(), 10); random::randint(key(), 10, 0, 1000);
    });
}
