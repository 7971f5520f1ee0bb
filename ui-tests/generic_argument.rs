use jax::prelude::*;

#[jit]
fn first<T: Tree>(tree: &T) -> Array {
    tree::leaves(tree)[0].clone()
}

fn main() {}
