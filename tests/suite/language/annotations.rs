//! `Array![dtype; lengths]` during a trace. What `cargo check` rejects is in `ui-tests/shape_*.rs`.

use jax::jnp::{ones, zeros_with};
use jax::prelude::*;
use jax_workspace::annotated::{Dense, gram};

fn message<T>(call: impl FnOnce() -> T) -> String {
    jax::catch(call).err().expect("the call fails").message().into()
}

#[jit]
fn product(x: &Array![f32; rows, inner], y: &Array![f32; inner, 2]) -> Array![f32; rows, 2] {
    x.matmul(y) / inner
}

#[test]
fn an_argument_is_checked_and_its_names_are_numbers() {
    assert_eq!(product(&ones([1, 3]), &ones([3, 2])).to_string(), "[[1. 1.]]");
    let misfit = |y: Array| message(|| product(&ones([1, 3]), &y));
    assert_eq!(
        misfit(ones([4, 2])),
        "`y` is declared float32[inner,2], but is float32[4,2]: axis 0 is 4, but `inner` is 3, from axis 1 of `x`"
    );
    assert!(misfit(ones([3, 5])).ends_with("axis 1 is 5, not 2"));
    assert!(misfit(ones(3)).ends_with("rank 1 != 2"));
    assert!(misfit(zeros_with([3, 2], DType::I32)).ends_with("is int32[3,2]: the dtypes differ"));
}

#[test]
fn an_error_is_at_the_annotation() {
    #[jit]
    fn rows(x: &Array) -> jax::Result<Array> {
        let y: Array![f32; n, _] = x * 2.0;
        let z: Array![_; n] = y.sum(0);
        Ok(z * n)
    }
    assert_eq!(rows(&ones([2, 2])).unwrap().to_string(), "[8. 8.]");
    let (message, line) = super::error_of(rows(&ones([2, 3])), include_str!("annotations.rs"));
    assert!(message.ends_with("axis 0 is 3, but `n` is 2, from axis 0 of `y`"), "{message}");
    assert!(line.contains("let z"), "{line}");
}

#[test]
fn a_result_is_checked_on_every_way_out() {
    macro_rules! leave {
        ($condition:expr, $value:expr) => {
            if $condition {
                return $value;
            }
        };
    }
    #[traced]
    fn pick(x: &Array![_; .., n], way: u8) -> (Array![_; n], Option<Array![_; n]>) {
        if way == 0 {
            return (x.flatten(), None);
        }
        leave!(way == 1, (x.get(0), Some(x.flatten())));
        (x[0], None)
    }
    let x = ones([2, 3]);
    assert!(message(|| pick(&x, 0)).starts_with("`result.0` is declared [n], but is float32[6]"));
    assert!(message(|| pick(&x, 1)).starts_with("`result.1` is declared [n]"));
    assert_eq!(pick(&x, 2).0.shape(), [3]);
}

#[test]
fn a_weak_array_takes_the_declared_dtype() {
    #[jit]
    fn total(start: &Array![f32], xs: &Array![f16; _]) -> (Array, Array![f32]) {
        let mut sum: Array![f32] = 0.0;
        for x in xs {
            sum += x;
        }
        (start + xs, sum)
    }
    let (shifted, sum) = total(&Array::from(0.5), &ones(3).astype(DType::F16));
    assert_eq!((shifted.dtype(), format!("{sum:?}")), (DType::F32, "float32[] 3.0".into()));
    assert!(message(|| total(&Array::from(1), &ones(3))).ends_with("the dtypes differ"));
}

#[test]
fn an_integer_variable_gives_its_name_a_length() {
    #[jit]
    fn head(x: &Array![f32; n], n: usize, extra: usize) -> Array {
        let n = n - 1;
        let head: Array![f32; n] = x[..n + extra];
        head
    }
    assert_eq!(head(&ones(3), 3, 0).shape(), [2]);
    assert!(message(|| head(&ones(3), 4, 0)).ends_with("`n` is 4, from the variable of that name"));
    assert!(message(|| head(&ones(3), 3, 1)).starts_with("`head` is declared"));
}

#[test]
fn sequences_patterns_and_closures_are_checked() {
    #[jit]
    fn sum(terms: &[Array![f32; n]], (a, b): (&Array![f32; n], &Array)) -> Array {
        let double = |x: &Array![f32; k]| -> Array![f32; k] { x * b };
        terms.iter().sum::<Array>() + double(a)
    }
    let (pair, two) = (ones(2), Array::from(2.0));
    assert_eq!(sum(&[ones(2)], (&pair, &two)).to_string(), "[3. 3.]");
    assert!(message(|| sum(&[ones(2), ones(3)], (&pair, &two))).starts_with("`terms` is declared"));
    assert!(message(|| sum(&[ones(1)], (&pair, &two))).starts_with("`a_and_b.0` is declared"));
    assert!(message(|| sum(&[], (&pair, &ones([2, 2])))).starts_with("`result` is declared"));
}

#[derive(Tree, Clone)]
struct Layer<T> {
    #[shape(f32; _, outputs)]
    weights: Array,
    #[shape(f32; outputs)]
    bias: Option<Array>,
    extra: T,
}

#[test]
fn fields_are_checked_at_any_depth_with_names_of_their_own() {
    #[jit]
    fn transposed(layers: &[Layer<()>]) -> Vec<Layer<()>> {
        tree::map(layers, |x| x.t())
    }
    #[traced]
    fn first(layer: &Layer<()>) -> Array![f32; _] {
        layer.weights[0]
    }
    let layer =
        |shape: [usize; 2], bias| Layer { weights: ones(shape), bias: Some(ones(bias)), extra: () };
    assert_eq!(transposed(&[layer([2, 2], 2), layer([3, 3], 3)]).len(), 2);
    assert_eq!(
        message(|| transposed(&[layer([2, 2], 2), layer([3, 2], 3)])),
        "`layers.1.bias` is declared float32[outputs], but is float32[3]: axis 0 is 3, but `outputs` is 2, from axis 1 of `weights`"
    );
    assert!(message(|| transposed(&[layer([3, 2], 2)])).starts_with("`result.0.bias`"));
    assert!(message(|| first(&layer([3, 2], 3))).starts_with("`layer.bias`"));
}

#[test]
fn items_of_another_crate_work_under_transformations() {
    #[jit]
    fn spread(layer: &Dense, x: &Array![f32; batch, 4]) -> Array![f32] {
        gram(&layer.apply(x)).sum(..) + layer.bias.sum(0)
    }
    let layer = Dense { weights: ones([4, 3]), bias: ones(3) };
    // Each output is 5, so each of the 4 dot products is 75.
    assert_eq!(spread(&layer, &ones([2, 4])).to_string(), "303.0");
    assert_eq!(vmap_at(ones([2, 2, 4]), |x| spread(&layer, &x)).to_string(), "[303. 303.]");
    assert_eq!(
        grad_at(&layer, |layer| spread(layer, &ones([2, 4]))).bias.to_string(),
        "[41. 41. 41.]"
    );
    let layers = tree::map(&layer, |x| jnp::stack([x, x], 0));
    assert_eq!(vmap_at(layers, |layer| layer.apply(&ones([1, 4]))).shape(), [2, 1, 3]);
}

#[derive(Tree)]
struct Gate {
    weights: Array![f32; width, 2 * width],
}

#[jit]
impl Gate {
    fn apply(&self, x: &Array![f32; width]) -> Array![f32; width] {
        let [value, gate] = jnp::split(x.matmul(self.weights), 0);
        value * gate / width
    }
}

#[test]
fn a_method_shares_the_names_of_its_fields() {
    let apply = |shape: [usize; 2], length| Gate { weights: ones(shape) }.apply(&ones(length));
    assert_eq!(apply([2, 4], 2).to_string(), "[2. 2.]");
    assert!(message(|| apply([2, 4], 3)).ends_with("`width` is 2, from the fields of `self`"));
    assert!(
        message(|| apply([2, 6], 2))
            .ends_with("axis 1 is 6, but `width` is 2, from axis 0 of `weights`")
    );
    assert!(message(|| apply([0, 0], 0)).ends_with("axis 1 is 0, not a positive multiple of 2"));
}
