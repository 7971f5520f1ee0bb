use jax::prelude::*;

#[derive(Tree)]
struct Block {
    expand: Array![f32; width, 4 * width],
}

#[jit]
impl Block {
    fn apply(&self, x: &Array![f32; tokens, width]) -> Array {
        x.matmul(self.expand.t())
    }
}

fn main() {}
