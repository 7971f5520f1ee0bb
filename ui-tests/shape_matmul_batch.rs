use jax::prelude::*;

#[jit]
fn scores(queries: &Array![f32; 12, n, 64], keys: &Array![f32; 8, n, 64]) -> Array {
    queries.matmul(keys.mt())
}

fn main() {}
