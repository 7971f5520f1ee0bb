use jax::prelude::*;

fn main() {
    let mut x = jnp::arange(10);
    x[0] = 10;
}
