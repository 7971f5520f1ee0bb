//! The special functions. `tests/suite/special.rs` holds them to their stated errors.

use jax::prelude::*;

family! {
    let tails = "farray([-30.0, -6.0, 0.0, 4.0, 9.0, 40.0])";
    let zeros = "farray([0.0, 0.0, 2.0])";
    let shapes = "darray([[0.01, 1.0, 3.0], [20.0, 70.0, 400.0]])";
    let points = "darray([[0.3, 1.0, 7.5], [17.0, 75.0, 390.0]])";

    (a) "special.erf(a)" => special::erf(a);
    (a) "special.erfc(a)" => special::erfc(a);
    (w) "special.erfcx(w)" => special::erfcx(w);
    (unit) "special.erfinv(unit)" => special::erfinv(unit);
    (tails) "special.ndtr(tails)" => special::ndtr(tails);
    (double) "special.log_ndtr(double * 5)" => special::log_ndtr(double * 5), tolerance(1e-13);
    (unit) "special.ndtri(unit)" => special::ndtri(unit);
    (double) "special.gamma(double)" => special::gamma(double), tolerance(1e-13);
    (a) "special.gammaln(a)" => special::gammaln(a), tolerance(1e-5);
    (a) "special.gammasgn(a)" => special::gammasgn(a);
    (double) "special.digamma(double)" => special::digamma(double), tolerance(1e-13);
    (positive) "special.polygamma(2, positive)" => special::polygamma(2, positive);
    (positive) "special.zeta(2.5, positive)" => special::zeta(2.5, positive);
    (i) "special.factorial(i)" => special::factorial(i), tolerance(1e-5);
    (positive, unit) "special.beta(positive, unit)" => special::beta(positive, unit), tolerance(1e-5);
    (shapes, points) "special.betaln(shapes, points)" => special::betaln(shapes, points), tolerance(1e-12);
    (positive) "special.multigammaln(positive + 1, 3)" => special::multigammaln(positive + 1, 3);
    (shapes, points) "special.gammainc(shapes, points)" => special::gammainc(shapes, points), tolerance(1e-12);
    (positive, unit) "special.gammaincc(positive, unit * 4)" => special::gammaincc(positive, unit * 4);
    (unit) "special.betainc(2.5, 0.75, unit)" => special::betainc(2.5, 0.75, unit);
    (w) "special.i0(w), special.i1(w)" => (special::i0(w), special::i1(w));
    (tails) "special.i0e(tails), special.i1e(tails)" => (special::i0e(tails), special::i1e(tails));
    (unit) "special.logit(unit)" => special::logit(unit);
    (a) "special.expit(a)" => special::expit(a);
    (zeros, positive) "special.xlogy(zeros, positive)" => special::xlogy(zeros, positive);
    (a, positive) "special.xlog1py(a, positive)" => special::xlog1py(a, positive);
    (unit) "special.entr(unit)" => special::entr(unit);
    (unit, positive) "special.rel_entr(unit, positive)" => special::rel_entr(unit, positive);
    (cube) "special.logsumexp(cube, (0, 2), keepdims=True)" => special::logsumexp(cube, Keep([0, 2]));
    (a, mask) "special.logsumexp(a, 0, where=mask)" => special::logsumexp_with(a, 0, mask);
    (edges) "special.logsumexp(edges[:, None], 1)" => special::logsumexp(edges.expand_dims(1), 1), no_gradient;
    (z) "special.logsumexp(z)" => special::logsumexp(z, ..);
    (empty) "special.logsumexp(empty, 0)" => special::logsumexp(empty, 0);
    (empty) "special.betainc(1.0, 2.0, empty)" => special::betainc(1.0, 2.0, empty);
    (half) "special.erfc(half)" => special::erfc(half);
}
