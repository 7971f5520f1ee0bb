//! Signatures, the cache, methods, generics and derived trees.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jax::prelude::*;
use jax_workspace::{assert_close, on_each_backend};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Activation {
    Identity,
    Relu,
}

#[derive(Tree, Clone)]
struct Dense {
    w: Array,
    #[tree(static)]
    activation: Activation,
}

#[jit]
impl Dense {
    fn new(size: usize, activation: Activation) -> Self {
        Self { w: jnp::arange(size as f32) - 1.0, activation }
    }

    fn apply(&self, x: &Array) -> Array {
        match self.activation {
            Activation::Identity => self.w * x,
            Activation::Relu => nn::relu(self.w * x),
        }
    }

    #[jit(static(factor))]
    fn scaled(mut self, factor: f32) -> Self {
        if factor != 1.0 {
            self.w *= factor;
        }
        self
    }

    #[host]
    fn size(&self) -> usize {
        self.w.size()
    }
}

trait Module {
    fn forward(&self, x: &Array, gain: f32) -> Array;
}

#[jit]
impl Module for Dense {
    fn forward(&self, x: &Array, gain: f32) -> Array {
        self.apply(x) * gain
    }
}

#[test]
fn methods_are_compiled_for_each_static_field() {
    on_each_backend(|| {
        let x = array![2.0, 2.0, 2.0];
        let [identity, relu] = [Activation::Identity, Activation::Relu].map(|f| Dense::new(3, f));
        assert_close(&identity.apply(&x), &[-2.0, 0.0, 2.0], 0.0);
        assert_close(&relu.forward(&x, 0.5), &[0.0, 0.0, 1.0], 0.0);
        assert_eq!(relu.size(), 3);
        assert_close(&relu.scaled(3.0).w, &[-3.0, 0.0, 3.0], 0.0);
    });
}

#[test]
fn floats_are_traced_and_other_values_are_static() {
    static TRACES: AtomicUsize = AtomicUsize::new(0);
    fn note_trace() {
        TRACES.fetch_add(1, Relaxed);
    }
    #[jit]
    fn scale(x: &Array, rate: f32) -> Array {
        x * rate
    }
    #[jit(traced(position))]
    fn outer(x: &Array, rate: f32, position: usize, mode: &str, shape: &[usize]) -> Array {
        note_trace();
        let y = scale(x, rate * 2.0)[position];
        jnp::full(shape, if mode == "negative" { -y } else { y })
    }
    let x = array![1.0, 2.0];
    assert_close(&outer(&x, 1.0, 0, "plain", &[1]), &[2.0], 0.0);
    assert_close(&outer(&x, 3.0, 1, &String::from("plain"), &[1]), &[12.0], 0.0);
    assert_eq!(TRACES.load(Relaxed), 1);
    assert_close(&outer(&x, 3.0, 1, "negative", &[1]), &[-12.0], 0.0);
    assert_close(&outer(&x, 3.0, 1, "negative", &[2]), &[-12.0, -12.0], 0.0);
    assert_eq!(TRACES.load(Relaxed), 3);
}

#[test]
fn static_values_are_told_apart_by_type_and_by_bits() {
    #[jit]
    fn twice<T: jax::Element + PartialEq + std::fmt::Debug + Operand + 'static>(k: T) -> Array {
        jnp::asarray(2) * k
    }
    #[jit(static(k))]
    fn inverse(k: f64) -> Array {
        1.0 / Array::from(k)
    }
    use jax::Operand;
    on_each_backend(|| {
        assert!(twice(3).dtype().is_integer() && twice(3.0).dtype().is_float());
        assert_close(&inverse(0.0), &[f64::INFINITY], 0.0);
        assert_close(&inverse(-0.0), &[f64::NEG_INFINITY], 0.0);
    });
}

#[test]
fn a_compiled_closure_sees_what_it_captures_change() {
    let factor = std::cell::Cell::new(2.0);
    let scale = jit(|x: &Array| x * factor.get());
    assert_close(&scale(&array![1.0]), &[2.0], 0.0);
    factor.set(7.0);
    assert_close(&scale(&array![1.0]), &[7.0], 0.0);
}

#[test]
fn borrowed_forms_are_traced() {
    #[jit]
    fn total(bias: Option<&Array>, (a, b): (&Array, &[Dense]), more: &[&Array]) -> Array {
        let mut total = a + b[0].w + more.iter().sum::<Array>();
        if let Some(bias) = bias {
            total += bias;
        }
        total
    }
    on_each_backend(|| {
        let layers = [Dense { w: array![10.0], activation: Activation::Relu }];
        for x in [1.0, 2.0] {
            let a = Array::from(vec![x as f32]);
            assert_close(&total(None, (&a, &layers), &[&a, &a]), &[10.0 + 3.0 * x], 0.0);
            assert_close(&total(Some(&a), (&a, &layers), &[]), &[10.0 + 2.0 * x], 0.0);
        }
        let zero = array![0.0];
        let slopes = grad(|l: &[Dense]| total(None, (&zero, l), &[]).sum(..))(&layers[..]);
        assert_close(&slopes[0].w, &[1.0], 0.0);
    });
}

#[derive(Tree)]
enum Node<T, const N: usize> {
    Empty,
    Leaves([T; N], #[tree(static)] &'static str),
    Branch { children: Vec<Node<T, N>>, named: BTreeMap<String, Option<Box<T>>> },
}

#[test]
fn generic_functions_take_derived_enums() {
    #[jit]
    fn doubled<T: OwnedTree>(tree: &T) -> T {
        tree::map(tree, |leaf| leaf * 2)
    }
    let node = Node::Branch {
        children: vec![Node::Empty, Node::Leaves([array![1], array![2]], "pair")],
        named: [("k".into(), Some(Box::new(array![3])))].into(),
    };
    on_each_backend(|| {
        let node = doubled(&node);
        let leaves = tree::leaves_with_paths(&node);
        let lines: Vec<_> = leaves.iter().map(|(path, leaf)| format!("{path} {leaf}")).collect();
        assert_eq!(lines, ["children.1.0.0 [2]", "children.1.0.1 [4]", "named.k [6]"]);
        assert_close(&doubled(&array![4]), &[8.0], 0.0);
    });
}

#[test]
fn a_traced_helper_takes_a_closure_and_also_runs_eagerly() {
    #[traced]
    fn fixed_point(f: impl Fn(&Array) -> Array, mut x: Array, tolerance: f32) -> Array {
        while (f(&x) - x).abs() > tolerance {
            x = f(&x);
        }
        x
    }
    #[jit]
    fn solve(x: Array) -> Array {
        fixed_point(|x| x.cos(), x, 1e-6)
    }
    on_each_backend(|| {
        assert_close(&solve(1f32.into()), &[0.739_085], 1e-5);
        assert_close(&fixed_point(Array::cos, 1f32.into(), 1e-6), &[0.739_085], 1e-5);
    });
}

#[test]
fn a_result_holds_trace_errors_and_the_callers_own() {
    #[jit]
    fn product(a: &Array, b: &Array, size: &str) -> Result<Array, Box<dyn std::error::Error>> {
        let size: usize = size.parse()?;
        if size == 0 {
            return Err("no size".into());
        }
        if a.sum(..) > 100.0 {
            return Ok(jnp::zeros([size]));
        }
        Ok(a.matmul(b).reshape([size]))
    }
    let (a, b) = (jnp::ones([2, 3]), jnp::ones([3]));
    assert_close(&product(&a, &b, "2").unwrap(), &[3.0, 3.0], 0.0);
    for (b, size, text) in
        [(&a, "2", "float32[2,3]"), (&b, "x", "invalid digit"), (&b, "0", "no size")]
    {
        let message = product(&a, b, size).unwrap_err().to_string();
        assert!(message.contains(text), "{message}");
    }
}
