use jax::prelude::*;

#[jit]
fn logged(x: &Array) -> Array {
    let mut all = vec![x.clone()];
    for step in [1, 2] {
        if x > step {
            break;
        }
        all.push(x + step);
    }
    jnp::stack(&all, 0)
}

fn main() {}
