use jax::prelude::*;

trait Flat {
    fn t(self) -> Array;
    fn matmul(&self, other: &Array) -> Array;
}

mod model {
    mod sizes {
        pub const WIDTH: usize = 5;
    }

    use jax::prelude::*;
    pub use sizes::*;

    #[traced]
    pub fn weights() -> Array![f32; WIDTH, 4] {
        jnp::ones([WIDTH, 4])
    }
}

#[jit]
fn project(x: Array![f32; 2, 3]) -> Array {
    let flat: Array![f32; 6] = x.t();
    flat.matmul(model::weights())
}

fn main() {}
