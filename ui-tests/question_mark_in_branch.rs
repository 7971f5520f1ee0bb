use jax::prelude::*;

#[jit]
fn scaled(x: &Array, factor: &str) -> Result<Array, Box<dyn std::error::Error>> {
    let mut y = x.clone();
    if x > 0 {
        y *= factor.parse::<f32>()?;
    }
    Ok(y)
}

fn main() {}
