//! An annotation changes the meaning of no name, and a call is held only to the annotations of the
//! function that it reaches. That these compile is most of each test.

use jax::jnp::ones;
use jax::prelude::*;

#[derive(Tree)]
struct Layer {
    w: Array![f32; 2, 3],
}

impl Layer {
    #[jit]
    fn new(w: &Array![f32; 3, 2]) -> Layer {
        Layer { w: flipped(w) }
    }
}

#[traced]
fn flipped(x: &Array![f32; 3, 2]) -> Array![f32; 2, 3] {
    x.t()
}

trait Activation {
    #[traced]
    fn apply(x: &Array![f32; n]) -> Array![f32; n] {
        x * 2.0
    }
}

impl Activation for Layer {}

#[test]
fn an_associated_function_needs_no_attribute_on_its_block() {
    assert_eq!(Layer::new(&ones([3, 2])).w.shape(), [2, 3]);
    assert_eq!(Layer::apply(&ones(1)).to_string(), "[2.]");
    assert!(jax::catch(|| Layer::new(&ones([2, 3]))).is_err());
}

mod loss {
    use jax::prelude::*;

    #[traced]
    pub fn loss(x: &Array![f32; 3]) -> Array![f32] {
        x.sum(0)
    }

    #[traced]
    pub fn first(x: &Array![f32; 3]) -> Array![f32] {
        x[0]
    }
}

#[jit]
fn loss(x: &Array![f32; 3]) -> Array![f32] {
    loss::loss(&nn(x)) + loss::first(x)
}

#[traced]
fn nn(x: &Array![f32; n]) -> Array![f32; n] {
    nn::relu(x)
}

#[test]
fn a_function_may_have_the_name_of_a_module() {
    assert_eq!(loss(&ones(3)).to_string(), "4.0");
}

mod shadows {
    #[allow(unused_imports)]
    pub use super::{loss::*, *};

    pub fn first(x: &Array) -> Array {
        x.clone()
    }

    fn flipped(x: &Array) -> Array {
        x.clone()
    }

    #[jit]
    pub fn caller(x: &Array![f32; 2]) -> Array![f32; 2] {
        first(x) + flipped(x)
    }
}

#[jit]
fn through_path(x: &Array![f32; 2]) -> Array![f32; 2] {
    shadows::first(x) + shadows::caller(x)
}

#[test]
fn a_plain_function_may_shadow_an_annotated_one() {
    fn flipped(x: &Array) -> Array {
        x.clone()
    }
    #[jit]
    fn local(x: &Array![f32; 2]) -> Array![f32; 2] {
        flipped(x)
    }
    assert_eq!(through_path(&local(&ones(2))).to_string(), "[3. 3.]");
}

#[test]
#[allow(non_camel_case_types)]
fn a_type_may_be_in_lower_case() {
    type real = f32;
    type r32 = f32;
    #[jit]
    fn scaled(x: &Array![f32; n]) -> Array![f32; n] {
        x * real::from(2u8) * r32::sqrt(4.0) * <real>::sqrt(4.0)
    }
    assert_eq!(scaled(&ones(1)).to_string(), "[8.]");
}

#[jit]
fn fallible(x: &Array![f32; 3]) -> jax::Result<Array> {
    Ok(x.sum(0))
}

#[traced]
fn recovers(x: &Array![f32; 2]) -> Array {
    fallible(x).unwrap_or_else(|_| x.clone())
}

#[test]
fn a_caller_may_recover_from_arguments_that_do_not_fit() {
    assert_eq!(recovers(&ones(2)).shape(), [2]);
}
