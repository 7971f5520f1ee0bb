//! Reductions and statistics.

use jax::jnp::{Covariance, Cumulative, Fold, Mean, QuantileMethod, Variance};
use jax::prelude::*;

fn masked(mask: &Array, initial: &Array) -> Fold {
    Fold { mask: Some(mask.clone()), initial: Some(initial.clone()) }
}

const SAMPLE: Variance = Variance { ddof: 1, mask: None };
const FROM_NOTHING: Cumulative = Cumulative { include_initial: true };

family! {
    let q = "farray([0, 0.3, 0.55, 1])";
    let holes = "farray([[1.5, nan, -2.0, 4.0], [nan, 0.75, 2.5, -3.0], [0.5, 3.0, -1.0, 2.25]])";
    let counts = "iarray([1, 3, 2])";

    (cube) "jnp.sum(cube, (0, -1))" => jnp::sum(cube, [0, -1]);
    (bytes, mask, z, empty) "[jnp.sum(x, 0, keepdims=True) for x in [bytes, mask, z, empty]]" => [bytes, mask, z, empty].map(|x| jnp::sum(x, Keep(0)));
    (cube) "jnp.prod(cube, (0, -1))" => jnp::prod(cube, [0, -1]);
    (bytes, half, z, empty) "[jnp.prod(x, 0, keepdims=True) for x in [bytes, half, z, empty]]" => [bytes, half, z, empty].map(|x| jnp::prod(x, Keep(0)));
    (cube) "jnp.max(cube, (0, -1))" => jnp::max(cube, [0, -1]);
    (gaps, mask, long) "[jnp.max(x, 0, keepdims=True) for x in [gaps, mask, long]]" => [gaps, mask, long].map(|x| jnp::max(x, Keep(0))), no_gradient;
    (cube) "jnp.min(cube, (0, -1))" => jnp::min(cube, [0, -1]);
    (gaps, mask, bytes) "[jnp.min(x, 0, keepdims=True) for x in [gaps, mask, bytes]]" => [gaps, mask, bytes].map(|x| jnp::min(x, Keep(0))), no_gradient;
    (cube) "jnp.ptp(cube, (0, -1))" => jnp::ptp(cube, [0, -1]);
    (i, half) "[jnp.ptp(x, 0, keepdims=True) for x in [i, half]]" => [i, half].map(|x| jnp::ptp(x, Keep(0)));
    (cube) "jnp.mean(cube, (0, -1))" => jnp::mean(cube, [0, -1]);
    (i, half, z, empty) "[jnp.mean(x, 0, keepdims=True) for x in [i, half, z, empty]]" => [i, half, z, empty].map(|x| jnp::mean(x, Keep(0)));
    (cube) "jnp.var(cube, (0, -1))" => jnp::var(cube, [0, -1]);
    (bytes, z, double) "[jnp.var(x, 0, keepdims=True) for x in [bytes, z, double]]" => [bytes, z, double].map(|x| jnp::var(x, Keep(0)));
    (cube) "jnp.std(cube, (0, -1))" => jnp::std(cube, [0, -1]);
    (i, bfloat, z) "[jnp.std(x, 0, keepdims=True) for x in [i, bfloat, z]]" => [i, bfloat, z].map(|x| jnp::std(x, Keep(0)));
    (cube) "jnp.median(cube, (0, -1))" => jnp::median(cube, [0, -1]);
    (i, half, double) "[jnp.median(x, 0, keepdims=True) for x in [i, half, double]]" => [i, half, double].map(|x| jnp::median(x, Keep(0)));
    (gaps, i) "jnp.any(gaps, 1), jnp.any(i)" => (jnp::any(gaps, 1), jnp::any(i, ..));
    (gaps, i) "jnp.all(gaps, 1), jnp.all(i)" => (jnp::all(gaps, 1), jnp::all(i, ..));
    (gaps, i) "jnp.count_nonzero(gaps, 1), jnp.count_nonzero(i)" => (jnp::count_nonzero(gaps, 1), jnp::count_nonzero(i, ..));
    (gaps, i) "jnp.argmax(gaps, 1), jnp.argmax(i)" => (jnp::argmax(gaps, 1), jnp::argmax(i, ..));
    (gaps, i) "jnp.argmin(gaps, 1), jnp.argmin(i)" => (jnp::argmin(gaps, 1), jnp::argmin(i, ..));
    (gaps, i) "jnp.nanargmax(gaps, 1), jnp.nanargmax(i)" => (jnp::nanargmax(gaps, 1), jnp::nanargmax(i, ..));
    (gaps, i) "jnp.nanargmin(gaps, 1), jnp.nanargmin(i)" => (jnp::nanargmin(gaps, 1), jnp::nanargmin(i, ..));
    (a, mask) "jnp.argmax(a, 0), jnp.sum(mask)" => (a.argmax(0), mask.sum(..)), x64;

    (holes) "jnp.nansum(holes, 0)" => jnp::nansum(holes, 0);
    (gaps, i) "jnp.nansum(gaps, 1), jnp.nansum(i)" => (jnp::nansum(gaps, 1), jnp::nansum(i, ..)), no_gradient;
    (holes) "jnp.nanprod(holes, 0)" => jnp::nanprod(holes, 0);
    (gaps, i) "jnp.nanprod(gaps, 1), jnp.nanprod(i)" => (jnp::nanprod(gaps, 1), jnp::nanprod(i, ..)), no_gradient;
    (holes) "jnp.nanmax(holes, 0)" => jnp::nanmax(holes, 0);
    (gaps, i) "jnp.nanmax(gaps, 1), jnp.nanmax(i)" => (jnp::nanmax(gaps, 1), jnp::nanmax(i, ..)), no_gradient;
    (holes) "jnp.nanmin(holes, 0)" => jnp::nanmin(holes, 0);
    (gaps, i) "jnp.nanmin(gaps, 1), jnp.nanmin(i)" => (jnp::nanmin(gaps, 1), jnp::nanmin(i, ..)), no_gradient;
    (holes) "jnp.nanmean(holes, 0)" => jnp::nanmean(holes, 0);
    (gaps, i) "jnp.nanmean(gaps, 1), jnp.nanmean(i)" => (jnp::nanmean(gaps, 1), jnp::nanmean(i, ..)), no_gradient;
    (holes) "jnp.nanvar(holes, 0)" => jnp::nanvar(holes, 0);
    (gaps, i) "jnp.nanvar(gaps, 1), jnp.nanvar(i)" => (jnp::nanvar(gaps, 1), jnp::nanvar(i, ..)), no_gradient;
    (holes) "jnp.nanstd(holes, 0)" => jnp::nanstd(holes, 0);
    (gaps, i) "jnp.nanstd(gaps, 1), jnp.nanstd(i)" => (jnp::nanstd(gaps, 1), jnp::nanstd(i, ..)), no_gradient;
    (holes) "jnp.nanmedian(holes, 0)" => jnp::nanmedian(holes, 0);
    (gaps, i) "jnp.nanmedian(gaps, 1), jnp.nanmedian(i)" => (jnp::nanmedian(gaps, 1), jnp::nanmedian(i, ..)), no_gradient;

    (a, mask, s) "jnp.sum(a, 0, where=mask, initial=s)" => jnp::sum_with(a, 0, masked(mask, s));
    (a, mask, s) "jnp.prod(a, 0, where=mask, initial=s)" => jnp::prod_with(a, 0, masked(mask, s));
    (a, mask, s) "jnp.max(a, 0, where=mask, initial=s)" => jnp::max_with(a, 0, masked(mask, s));
    (a, mask, s) "jnp.min(a, 0, where=mask, initial=s)" => jnp::min_with(a, 0, masked(mask, s));
    (empty, n) "jnp.max(empty, 0, initial=n)" => jnp::max_with(empty, 0, Fold { mask: None, initial: Some(n.clone()) });
    (a, mask) "jnp.mean(a, 1, where=mask)" => jnp::mean_with(a, 1, Mean { mask: Some(mask.clone()) });
    (a, mask) "jnp.var(a, where=mask)" => jnp::var_with(a, .., Variance { ddof: 0, mask: Some(mask.clone()) });
    (z, s) "jnp.var(z, 1, ddof=1), jnp.var(s, ddof=1)" => (jnp::var_with(z, 1, SAMPLE), jnp::var_with(s, .., SAMPLE)), no_gradient;
    (cube) "jnp.std(cube, 1, ddof=1)" => jnp::std_with(cube, 1, SAMPLE);
    (holes) "jnp.nanvar(holes, 1, ddof=1)" => jnp::nanvar_with(holes, 1, SAMPLE);
    (holes) "jnp.nanstd(holes, 1, ddof=1)" => jnp::nanstd_with(holes, 1, SAMPLE);
    (a, positive) "jnp.average(a, weights=positive)" => jnp::average(a, positive, ..);
    (cube, square) "jnp.average(cube[..., :3], (2, 1), abs(square))" => jnp::average(cube.get((.., .., ..3)), square.abs(), [2, 1]);
    (cube, counts) "jnp.average(cube, 1, counts, keepdims=True)" => jnp::average(cube, counts, Keep(1));
    (a, z, w) "[*map(jnp.cov, [a, z, w])]" => [a, z, w].map(jnp::cov);
    (a) "jnp.cov(a, rowvar=False, ddof=0)" => jnp::cov_with(a, Covariance { rowvar: false, ddof: 0, ..Default::default() });
    (a, counts, v) "jnp.cov(a, fweights=counts, aweights=v)" => jnp::cov_with(a, Covariance { fweights: Some(counts.clone()), aweights: Some(v.clone()), ..Default::default() });
    (a, z, w) "[*map(jnp.corrcoef, [a, z, w])]" => [a, z, w].map(jnp::corrcoef);

    (cube, bytes, mask) "[jnp.cumsum(x, axis=1) for x in [cube, bytes, mask]]" => [cube, bytes, mask].map(|x| jnp::cumsum(x, 1));
    (cube, bytes, mask) "[jnp.cumprod(x, axis=1) for x in [cube, bytes, mask]]" => [cube, bytes, mask].map(|x| jnp::cumprod(x, 1));
    (cube, bytes, mask) "[jnp.cumulative_sum(x, axis=1) for x in [cube, bytes, mask]]" => [cube, bytes, mask].map(|x| jnp::cumulative_sum(x, 1));
    (cube, bytes, mask) "[jnp.cumulative_prod(x, axis=1) for x in [cube, bytes.astype('uint32'), mask]]" => [cube, bytes, mask].map(|x| jnp::cumulative_prod(x, 1));
    (gaps) "jnp.nancumsum(gaps, -1)" => jnp::nancumsum(gaps, -1);
    (gaps) "jnp.nancumprod(gaps, -1)" => jnp::nancumprod(gaps, -1);
    (a, empty) "[jnp.cumulative_sum(x, axis=0, include_initial=True) for x in [a, empty]]" => [a, empty].map(|x| jnp::cumulative_sum_with(x, 0, FROM_NOTHING));
    (a, empty) "[jnp.cumulative_prod(x, axis=0, include_initial=True) for x in [a, empty]]" => [a, empty].map(|x| jnp::cumulative_prod_with(x, 0, FROM_NOTHING));

    (gaps) "jnp.median(gaps, 1)" => jnp::median(gaps, 1), no_gradient;
    (cube, q) "jnp.quantile(cube, q, (0, 2), keepdims=True)" => jnp::quantile(cube, q, Keep([0, 2]));
    (double) "jnp.quantile(double, 0.3)" => jnp::quantile(double, 0.3, ..);
    (holes, q) "jnp.nanquantile(holes, q, 1)" => jnp::nanquantile(holes, q, 1);
    (i) "jnp.percentile(i, 35, -1)" => jnp::percentile(i, 35, -1);
    (gaps) "jnp.nanpercentile(gaps, 35, 1)" => jnp::nanpercentile(gaps, 35, 1), no_gradient;
    (w, q) "jnp.quantile(w, q, method='nearest')" => jnp::quantile_with(w, q, .., QuantileMethod::Nearest);
    (holes, q) "jnp.nanquantile(holes, q, method='lower')" => jnp::nanquantile_with(holes, q, .., QuantileMethod::Lower);
    (w) "jnp.percentile(w, 40, method='higher')" => jnp::percentile_with(w, 40, .., QuantileMethod::Higher);
    (holes) "jnp.nanpercentile(holes, 40, method='midpoint')" => jnp::nanpercentile_with(holes, 40, .., QuantileMethod::Midpoint);
}
