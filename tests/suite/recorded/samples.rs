//! Differences, interpolation, convolution, windows and polynomials.

use jax::jnp::{Beyond, Difference, Interpolation, Overlap, Unwrap};
use jax::prelude::*;

const OVERLAPS: [Overlap; 3] = [Overlap::Full, Overlap::Same, Overlap::Valid];

family! {
    let knots = "farray([-2, -0.5, 1.25])";
    let repeated = "farray([-1, 1, 1, 2])";
    let four = "farray([1.5, -0.5, 2, 0.25])";
    let halves = "farray(np.arange(13) / 2)";
    let holes = "farray([1, inf, inf, 2, nan, -inf, 3])";
    let phases = "farray([[0, 3, -3, 9.5, 1], [-7, 7, 6, -0.5, 20]])";
    let many = "farray(np.cos(np.arange(40)))";

    (cube, mask, bytes) "[jnp.diff(x, axis=1) for x in [cube, mask, bytes]]" => [cube, mask, bytes].map(|x| jnp::diff(x, 1));
    (a, s, b) "jnp.diff(a, 2, 0, s, b)" => jnp::diff_with(a, 0, Difference { n: 2, prepend: Some(s.clone()), append: Some(b.clone()) });
    (v) "jnp.diff(v, 5)" => jnp::diff_with(v, 0, Difference { n: 5, ..Default::default() });
    (a, empty) "jnp.ediff1d(a), jnp.ediff1d(empty)" => [a, empty].map(jnp::ediff1d);
    (cube, s) "jnp.gradient(cube, s, axis=-1)" => jnp::gradient(cube, s, -1);
    (cube, knots) "jnp.gradient(cube, knots, axis=1)" => jnp::gradient(cube, knots, 1);
    (i, z) "jnp.gradient(i, axis=0), jnp.gradient(z, axis=0)" => [i, z].map(|y| jnp::gradient(y, 1, 0));
    (cube, s) "jnp.trapezoid(cube, dx=s)" => jnp::trapezoid(cube, s, -1);
    (cube, knots) "jnp.trapezoid(cube, knots, axis=1)" => jnp::trapezoid(cube, knots, 1);
    (a, i) "jnp.trapezoid(i, a, axis=0)" => jnp::trapezoid(i, a, 0);
    (phases, empty) "jnp.unwrap(phases), jnp.unwrap(empty, axis=0)" => (jnp::unwrap(phases, -1), jnp::unwrap(empty, 0));
    (phases) "jnp.unwrap(phases, 6.5, 0, 4.0)" => jnp::unwrap_with(phases, 0, Unwrap { period: 4.0, discont: 6.5 });

    (a, knots, v) "jnp.interp(a, knots, v)" => jnp::interp(a, knots, v);
    (edges, repeated, four) "jnp.interp(edges, repeated, four)" => jnp::interp(edges, repeated, four), no_gradient;
    (edges, repeated, four) "jnp.interp(edges, repeated[:3], four[:3])" => jnp::interp(edges, repeated.get(..3), four.get(..3)), no_gradient;
    (halves, holes) "jnp.interp(halves, jnp.arange(7), holes)" => jnp::interp(halves, jnp::arange(7), holes), no_gradient;
    (a, v) "jnp.interp(a, v[:1], v[1:2])" => jnp::interp(a, v.get(..1), v.get(1..2));
    (a, knots, z) "jnp.interp(a, knots, z[0], 9.0, 'extrapolate')" => jnp::interp_with(a, knots, z.get(0), Interpolation { left: Beyond::Value(9.0), right: Beyond::Extrapolate, period: None });
    (a, knots, v) "jnp.interp(a, knots, v, period=3.0)" => jnp::interp_with(a, knots, v, Interpolation { period: Some(3.0), ..Default::default() }), tolerance(1e-5);

    (w, four) "[jnp.convolve(four, w, m) for m in ['full', 'same', 'valid']]" => OVERLAPS.map(|m| jnp::convolve(four, w, m));
    (w, four) "[jnp.correlate(four, w, m) for m in ['full', 'same', 'valid']]" => OVERLAPS.map(|m| jnp::correlate(four, w, m));
    (indices, z) "jnp.correlate(indices, z[0], 'same')" => jnp::correlate(indices, z.get(0), Overlap::Same);
    () "[*map(jnp.bartlett, [0, 1, 6])]" => [0, 1, 6].map(jnp::bartlett);
    () "[*map(jnp.hanning, [2, 7])]" => [2, 7].map(jnp::hanning);
    () "jnp.hamming(6)" => jnp::hamming(6);
    (s) "jnp.kaiser(6, s), jnp.kaiser(1, s)" => (jnp::kaiser(6, s), jnp::kaiser(1, s));
    (a) "jnp.i0(a)" => jnp::i0(a);
    () "jnp.blackman(9)" => jnp::blackman(9), x64;

    (four, z, i) "jnp.polyval(four, z), jnp.polyval(i, 2)" => (jnp::polyval(four, z), jnp::polyval(i, 2));
    (many, unit) "jnp.polyval(many, unit)" => jnp::polyval(many, unit), tolerance(1e-5);
    (v, w) "jnp.polyadd(v, w)" => jnp::polyadd(v, w);
    (indices, v) "jnp.polysub(indices, v)" => jnp::polysub(indices, v);
    (v, w) "jnp.polymul(v, w)" => jnp::polymul(v, w);
    (w, four) "jnp.polydiv(w, four), jnp.polydiv(four, w)" => (jnp::polydiv(w, four), jnp::polydiv(four, w)), tolerance(1e-5);
    (w) "[jnp.polyder(w, m) for m in [0, 2, 7]]" => [0, 2, 7].map(|order| jnp::polyder(w, order));
    (v) "[jnp.polyint(v, m) for m in [0, 3]]" => [0, 3].map(|order| jnp::polyint(v, order));
    (v, w) "jnp.polyfit(w, w**3, 2), jnp.polyfit(v, jnp.outer(v, w), 1)" => (jnp::polyfit(w, w.pow(3), 2), jnp::polyfit(v, jnp::outer(v, w), 1)), tolerance(1e-4);
    (four, z) "jnp.poly(four), jnp.poly(z[0])" => (jnp::poly(four), jnp::poly(z.get(0)));
}
