//! Second meanings for names, in another file than the functions that use them.

use jax::prelude::*;

pub trait Length<const N: usize> {}

impl<T> Length<2> for T {}

pub trait Hiding: Sized + Length<{ 1 + 1 }> {
    fn cbrt(self) -> Array;

    fn project(self, x: impl Into<Array>) -> Array {
        x.into()
    }

    fn consume(&self, x: &Array) -> Array {
        x.clone()
    }
}

impl Hiding for Array {
    fn cbrt(self) -> Array {
        self.sum(..)
    }
}

#[derive(Tree)]
pub struct Projection {
    pub w: Array![f32; 3, 1],
}

#[jit]
impl Projection {
    pub fn project(&self, x: &Array![f32; 3]) -> Array![f32; 1] {
        x.matmul(self.w)
    }

    pub fn consume(self, x: &Array![f32; 3]) -> Array![f32; 1] {
        x.matmul(self.w)
    }
}

impl Hiding for Projection {
    fn cbrt(self) -> Array {
        self.w
    }
}

pub mod linalg {
    pub use jax::linalg::*;

    pub fn solve(a: &jax::Array, _: &jax::Array) -> jax::Array {
        inv(a)
    }
}

pub mod original {
    pub mod energy {
        #[jax::traced]
        pub fn total(x: &jax::Array![f32; 3]) -> jax::Array![f32] {
            x.sum(0)
        }
    }
}

pub mod public {
    pub mod energy {
        #[allow(unused_imports)]
        pub use super::super::original::energy::*;

        pub fn total(x: &jax::Array) -> jax::Array {
            x * 2.0
        }
    }
}

mod prelude {
    #[allow(unused_imports)]
    pub use super::original::energy::*;
}

pub mod private {
    pub mod energy {
        #[allow(unused_imports)]
        use super::super::prelude::*;

        pub fn total(x: &jax::Array) -> jax::Array {
            x * 3.0
        }
    }
}
