//! The roots of polynomials. Their order is free, so each part is sorted.

use jax::prelude::*;

fn sorted_parts(p: &Array) -> Array {
    let roots = jnp::roots(p);
    jnp::stack([roots.real().sort(0), roots.abs().sort(0)], 0)
}

family! {
    let padded = "farray([0, 0, 2, -3, 1, 0])";

    (w, padded, v) "[jnp.stack([r.real.sort(), abs(r).sort()]) for r in [jnp.roots(p, strip_zeros=False) for p in [w, padded, v[:1]]]]" => [w, padded, &v.get(..1)].map(sorted_parts), no_gradient, tolerance(1e-5);
}
