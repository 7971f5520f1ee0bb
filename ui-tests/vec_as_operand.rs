use jax::prelude::*;

fn main() {
    jnp::matmul(jnp::ones([2, 3]), vec![1.0, 2.0, 3.0]);
}
