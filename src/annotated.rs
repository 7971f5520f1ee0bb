//! Annotated items, for the tests of what the compile-time check sees of another crate.

use jax::prelude::*;

/// An affine map from 4 numbers to 3.
#[derive(Tree)]
pub struct Dense {
    /// A column for each output.
    pub weights: Array![f32; 4, 3],
    /// A number for each output.
    pub bias: Array![f32; 3],
}

#[jit]
impl Dense {
    /// Maps each row.
    pub fn apply(&self, x: &Array![f32; batch, 4]) -> Array![f32; batch, 3] {
        x.matmul(self.weights) + self.bias
    }
}

/// The dot product of each pair of rows.
#[jit]
pub fn gram(x: &Array![f32; rows, _]) -> Array![f32; rows, rows] {
    x.matmul(x.t())
}
