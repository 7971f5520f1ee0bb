use jax::prelude::*;

#[jit]
fn first(x: &Array) -> jax::Result<Array> {
    let values = x.to_vec::<f32>()?;
    Ok(x * values[0])
}

fn main() {}
