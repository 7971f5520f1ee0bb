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

struct Repeat<const N: usize>;

impl<const N: usize> Activation for Repeat<N> {
    #[jit]
    fn apply(x: &Array![f32; n]) -> Array![f32; n] {
        x * ones(N).sum(0)
    }
}

macro_rules! negation {
    () => {
        #[traced]
fn apply(x: &Array![f32; n]) -> Array![f32; n] {
            -x
        }
    };
}

impl Activation for () {
    negation!();
}

#[rustfmt::skip]
impl Activation for fn() { /* } */ #[traced] fn apply(x: &Array![f32; _]) -> Array { x * '}'.len_utf8() } }

#[test]
fn an_associated_function_needs_no_attribute_on_its_block() {
    assert_eq!(Layer::new(&ones([3, 2])).w.shape(), [2, 3]);
    assert_eq!(Layer::apply(&ones(1)).to_string(), "[2.]");
    assert_eq!(Repeat::<3>::apply(&ones(1)).to_string(), "[3.]");
    assert_eq!(<()>::apply(&ones(1)).to_string(), "[-1.]");
    assert_eq!(<fn()>::apply(&ones(1)).to_string(), "[1.]");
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
fn a_function_or_an_argument_may_have_the_name_of_a_module() {
    #[jit]
    fn first(loss: &Array![f32; 3], nn: &Array) -> Array![f32] {
        loss::first(loss) + nn::relu(nn)
    }
    assert_eq!(first(&ones(3), &ones(())).to_string(), "2.0");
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

mod other_loss {
    #[jax::traced]
    pub fn first(x: &jax::Array![f32; 4]) -> jax::Array {
        x[0]
    }
}

mod both {
    #[allow(unused_imports)]
    pub use super::{loss::*, other_loss::*};

    pub fn first(x: &jax::Array) -> jax::Array {
        x.clone()
    }
}

mod private {
    use jax::jnp::*;

    #[allow(unused_imports)]
    use super::loss::*;

    pub fn first(x: &jax::Array) -> jax::Array {
        negative(x)
    }
}

#[test]
fn globs_may_bring_annotated_functions_of_the_same_name() {
    #[jit]
    fn product(x: &Array![f32; 2]) -> Array![f32; 2] {
        both::first(x) * private::first(x) + other_loss::first(&ones(4))
    }
    assert_eq!(product(&array![2.0, 3.0]).to_string(), "[-3. -8.]");
}

#[test]
#[allow(non_camel_case_types)]
fn a_type_may_be_in_lower_case() {
    type real = f32;
    type list<T> = Vec<T>;
    struct unit;
    impl unit {
        fn first(x: &Array) -> Array {
            x.clone()
        }
    }
    #[jit]
    fn scaled(x: &Array![f32; n]) -> Array![f32; n] {
        let none: Vec<u8> = list::new();
        let length = none.len() + list::<u8>::with_capacity(0).len() + str::len("a");
        unit::first(x) * real::from(2u8) * real::sqrt(4.0) * length
    }
    assert_eq!(scaled(&ones(1)).to_string(), "[4.]");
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

struct Holder<I, const N: usize>(I);

impl<I: Iterator<Item = fn()>, const N: usize> Holder<I, N> {
    #[traced]
    fn doubled(x: &Array![f32; N]) -> Array {
        x * 2
    }
}

impl<const N: usize> Holder<Result<Repeat<{ 1 + 1 }>, fn()>, N> {
    #[traced]
    fn tripled(x: &Array![f32; N]) -> Array {
        x * 3
    }
}

#[test]
fn the_generics_of_a_block_may_hold_any_type() {
    assert_eq!(Holder::<std::iter::Empty<fn()>, 1>::doubled(&ones(1)).to_string(), "[2.]");
    assert_eq!(Holder::<Result<_, _>, 1>::tripled(&ones(1)).to_string(), "[3.]");
}

#[test]
fn a_cell_in_the_function_settles_no_other_type() {
    #[derive(Tree)]
    struct Cell {
        w: Array,
    }
    #[jit]
    fn step(cell: &Cell, x: &Array) -> Array {
        let scale = std::sync::Mutex::new(2);
        let y;
        let mut z = x.clone();
        if x > 0 {
            y = x * cell.w;
            z = y + 1;
        } else {
            y = x.clone();
        }
        let signed = |a, is_kept: bool| if is_kept { jnp::positive(a) } else { jnp::negative(a) };
        signed(y + z, false) * scale.into_inner().unwrap()
    }
    assert_eq!(step(&Cell { w: 3.into() }, &2.into()).to_string(), "-26");
}
