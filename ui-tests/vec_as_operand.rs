use jax::prelude::*;

fn main() {
    jnp::sum(vec![1, 2, 3], ..);
}
