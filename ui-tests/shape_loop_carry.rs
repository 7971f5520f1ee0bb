use jax::prelude::*;

#[jit]
fn recur(mut h: Array![f32; 8], xs: &Array![f32; steps, 4], w: &Array![f32; 8, 4]) -> Array {
    for x in xs {
        h = (h.matmul(w) + x).tanh();
    }
    h
}

fn main() {}
