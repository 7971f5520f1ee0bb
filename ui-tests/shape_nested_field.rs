use jax::prelude::*;

#[derive(Tree)]
struct Layer {
    w: Array![f32; 4, 3],
}

#[derive(Tree)]
struct Network(Layer, Layer);

#[jit]
impl Network {
    fn apply(&self, x: &Array![f32; 4]) -> Array {
        x.matmul(self.0.w).matmul(self.1.w)
    }
}

fn main() {}
