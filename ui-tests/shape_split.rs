use jax::prelude::*;

#[jit]
fn project(x: &Array![f32; n, 192], w: &Array![f32; 96, 8]) -> Array {
    let [queries, _, _] = jnp::split(x, -1);
    queries.matmul(w)
}

fn main() {}
