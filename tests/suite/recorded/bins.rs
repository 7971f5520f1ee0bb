//! Histograms and segments.

use jax::jnp::{Bincount, Histogram, Side};
use jax::ops;
use jax::prelude::*;

fn density(weights: &Array) -> Histogram {
    Histogram { weights: Some(weights.clone()), density: true }
}

family! {
    let knots = "farray([-2, -1, 0, 1])";
    let ids = "iarray([2, -1, 0, 2, 9, 0, 2])";

    (indices, mask) "jnp.bincount(indices), jnp.bincount(mask[0])" => (jnp::bincount(indices), jnp::bincount(mask.get(0))), eager;
    (indices) "jnp.bincount(indices, minlength=5)" => jnp::bincount_with(indices, Bincount { minlength: 5, ..Default::default() }), eager;
    (ids, w) "jnp.bincount(ids, w, length=4)" => jnp::bincount_with(ids, Bincount { weights: Some(w.clone()), length: Some(4), minlength: 0 });
    (edges, knots) "jnp.digitize(edges, knots), jnp.digitize(edges, -knots)" => [knots, &-knots].map(|bins| jnp::digitize(edges, bins));
    (edges, knots) "jnp.digitize(edges, knots, True)" => jnp::digitize_with(edges, knots, Side::Right);

    (w, s, empty) "[jnp.histogram_bin_edges(x, 4) for x in [w, s, empty]]" => [w, s, empty].map(|x| jnp::histogram_bin_edges(x, 4));
    (cube, i) "jnp.histogram(cube, 5), jnp.histogram(i, 2)" => (jnp::histogram(cube, 5), jnp::histogram(i, 2));
    (edges, knots) "jnp.histogram(edges, knots)" => jnp::histogram(edges, knots);
    (a, positive) "jnp.histogram(a, 3, weights=positive, density=True)" => jnp::histogram_with(a, 3, density(positive));
    (w, ids) "jnp.histogram2d(w, ids, [2, 3])" => jnp::histogram2d(w, ids, [2, 3]);
    (w, ids, knots) "jnp.histogram2d(w, -w, [knots, knots], weights=ids, density=True)" => jnp::histogram2d_with(w, -w, [knots, knots], density(ids));
    (cube) "jnp.histogramdd(cube.reshape(8, 3), [2, 1, 3])" => jnp::histogramdd(cube.reshape([8, 3]), [2, 1, 3]);
    (a, v) "jnp.histogramdd(a.T, [2, 2], weights=v, density=True)" => jnp::histogramdd_with(a.t(), [2, 2], density(v));

    (w, ids) "jax.ops.segment_sum(w, ids, 4)" => ops::segment_sum(w, ids, 4);
    (cube, j) "jax.ops.segment_sum(cube.reshape(6, 4), j.ravel(), 3)" => ops::segment_sum(cube, j, 3);
    (w, ids) "jax.ops.segment_prod(w, ids, 4)" => ops::segment_prod(w, ids, 4);
    (w, ids) "[jax.ops.segment_max(x, ids, 4) for x in [w, ids, w > 2]]" => [w, ids, &w.gt(2)].map(|x| ops::segment_max(x, ids, 4));
    (w, ids) "[jax.ops.segment_min(x, ids, 4) for x in [w, ids, w > 2]]" => [w, ids, &w.gt(2)].map(|x| ops::segment_min(x, ids, 4));
}
