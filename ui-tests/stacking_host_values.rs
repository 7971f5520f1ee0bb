use jax::prelude::*;

#[jit]
fn ranks(xs: &Array) -> Array {
    let names = for x in xs {
        x.ty().to_string()
    };
    xs
}

fn main() {}
