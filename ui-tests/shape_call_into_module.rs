use jax::prelude::*;

mod geometry {
    use jax::prelude::*;

    #[traced]
    pub fn length(v: &Array![f32; 3]) -> Array![f32] {
        v.dot(v).sqrt()
    }
}

fn main() {
    const AXES: usize = 2;

    #[jit]
    fn double(v: &Array![f32; AXES]) -> Array {
        2.0 * geometry::length(v)
    }
}
