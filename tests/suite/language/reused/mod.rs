//! A name that the crate gives a second meaning is not followed. That these compile is most of each test.

mod definitions;
#[cfg_attr(test, path = "moved.rs")]
mod elsewhere;

use std::vec::Vec as stack;

use jax::jnp::{eye, ones};
use jax::prelude::*;

use definitions::{Hiding as _, Projection, linalg, original, private, public};
use elsewhere::{halving, queue};

#[test]
fn a_trait_may_hide_a_method() {
    #[jit]
    fn hidden(x: Array![f32; 2], projection: Projection) -> Array![f32] {
        let borrowed = &projection;
        borrowed.consume(&x).cbrt() + projection.project(&x).cbrt() + x.cbrt()
    }
    let projection = Projection { w: ones([3, 1]) };
    assert_eq!(Projection::project(&projection, &ones(3)).to_string(), "[3.]");
    assert_eq!(Projection { w: ones([3, 1]) }.consume(&ones(3)).to_string(), "[3.]");
    assert_eq!(hidden(array![1.0, 2.0], projection).to_string(), "9.0");
}

#[test]
fn a_trait_of_references_may_hide_a_method() {
    trait Total {
        fn asinh(&self) -> Array;
    }
    impl Total for &Array {
        fn asinh(&self) -> Array {
            self.sum(..)
        }
    }
    #[traced]
    fn hidden(x: &&Array![f32; 2]) -> Array![f32] {
        x.asinh()
    }
    assert_eq!(hidden(&&ones(2)).to_string(), "2.0");
}

#[jit]
fn doubled(x: Array![f32; 1]) -> Array![f32; 2] {
    trait Doubled {
        fn exp2(self) -> Array;
    }
    impl Doubled for Array {
        fn exp2(self) -> Array {
            jnp::concatenate([&self, &self], 0)
        }
    }
    x.exp2()
}

#[test]
fn a_trait_in_the_function_itself_may_hide_a_method() {
    assert_eq!(doubled(array![3.0]).to_string(), "[3. 3.]");
}

#[test]
fn a_module_may_replace_a_function_of_one_with_its_name() {
    #[jit]
    fn replaced(a: &Array![f32; 2, 2], x: &Array![f32; 5]) -> Array![f32; 2] {
        let row = linalg::solve(a, x)[0];
        public::energy::total(&row)
            + private::energy::total(&row)
            + original::energy::total(&x[..3])
    }
    assert_eq!(replaced(&eye(2), &ones(5)).to_string(), "[8. 3.]");
}

#[test]
fn a_trait_or_a_generic_type_may_be_in_lower_case() {
    #[jit]
    fn halved(x: &Array![f32; n]) -> Array![f32; n] {
        let (first, second): (queue<u8>, stack<u8>) =
            (queue::with_capacity(n), stack::with_capacity(n));
        halving::half(x) + first.len() + second.len()
    }
    assert_eq!(halved(&ones(1)).to_string(), "[0.5]");
}
