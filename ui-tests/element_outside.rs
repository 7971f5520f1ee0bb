use jax::prelude::*;

fn main() {
    let x = jnp::arange(10);
    println!("{}", x[0]);
}
