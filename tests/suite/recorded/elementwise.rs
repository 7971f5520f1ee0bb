//! The elementwise functions of `jnp`.

use jax::prelude::*;

family! {
    let large = "np.uint32([1, 2**32 - 1, 7])";

    (a, v) "jnp.add(a, v)" => jnp::add(a, v);
    (i, large) "jnp.add(i, large)" => jnp::add(i, large), wide;
    (z, a) "jnp.multiply(z, a)" => jnp::multiply(z, a);
    (half, bfloat) "jnp.exp(half), jnp.exp(bfloat)" => (jnp::exp(half), jnp::exp(bfloat));
    (double) "jnp.sin(double)" => jnp::sin(double);
    (i) "jnp.sin(i.astype(float))" => jnp::sin(i), x64;
    (edges) "jnp.isnan(edges)" => jnp::isnan(edges), eager;
    (empty) "jnp.tanh(empty)" => jnp::tanh(empty), tolerance(0.0);
    () "jnp.cos(1.0)" => jnp::cos(1.0);
}
