//! Annotated programs that look wrong and yet run. That they compile is most of each test.

use jax::jnp::ones;
use jax::prelude::*;

#[test]
fn names_may_be_equal_or_one_or_zero() {
    #[jit]
    fn mix(a: &Array![f32; n, m], b: &Array![f32; k]) -> Array![f32; m, n] {
        (b + ones(3)).sum(..) + (b + ones(4)).sum(..) + a.matmul(a)
    }
    #[jit]
    fn empty(x: &Array![f32; n, 3]) -> Array {
        x.reshape([n, 4])
    }
    assert_eq!(mix(&ones([2, 2]), &ones(1)).to_string(), "[[16. 16.]\n [16. 16.]]");
    assert_eq!(empty(&ones([0, 3])).shape(), [0, 4]);
}

#[test]
#[allow(non_snake_case)]
fn variables_and_items_shadow_names() {
    const WIDTH: usize = 3;
    #[jit]
    fn shadowed(
        x: &Array![f32; n, WIDTH],
        batch: &Array![f32; batch],
        W: &Array,
    ) -> Array![f32; n] {
        const WIDTH: usize = 2;
        let n = x.sum(1);
        let same: Array![f32; n] = n;
        let n = 5;
        let other: Array![f32; n, WIDTH] = ones([n, WIDTH]) + ones([5, 2]);
        let again: Array![f32; batch] = batch * W;
        same + other.sum(..) + again.sum(..)
    }
    assert_eq!(shadowed(&ones([1, 3]), &ones(4), &ones(4)).to_string(), "[27.]");
}

mod own {
    use jax::prelude::*;

    mod jnp {
        pub fn matmul(x: &jax::Array, y: &jax::Array) -> jax::Array {
            x + y
        }
    }

    mod extended {
        pub use jax::jnp::*;

        pub fn dot(x: &jax::Array, y: &jax::Array) -> jax::Array {
            add(x, y)
        }
    }

    pub struct Table;

    impl Table {
        fn matmul(&self, x: &Array) -> Array {
            x.t()
        }
    }

    impl std::ops::Mul<&Table> for &Array {
        type Output = Array;

        fn mul(self, _: &Table) -> Array {
            self.t()
        }
    }

    /// The prelude has a function of this name.
    #[traced]
    fn hessian(x: &Array![f32; 2, 3]) -> Array {
        x.t()
    }

    #[traced]
    pub fn all(table: &Table, x: &Array![f32; 2, 3]) -> Array![f32; 3, 2] {
        use jax::jnp as lax;
        let gram = |x: &Array| x.t();
        let sums = jnp::matmul(x, x) + extended::dot(x, x) + lax::add(x, x[0]);
        table.matmul(x) + x * table + hessian(&sums) + gram(x)
    }

    #[traced]
    pub fn without_items(table: &Table, x: &Array![f32; 2, 3]) -> Array![f32; 3, 2] {
        let sums = jnp::matmul(x, x) + extended::dot(x, x);
        drop(String::from(f32::max(1.0, 2.0).to_string().as_str()));
        table.matmul(x) + x * table + hessian(&sums)
    }
}

#[test]
fn the_users_own_functions_have_no_rules() {
    assert_eq!(own::all(&own::Table, &ones([2, 3])).sum(..).to_string(), "54.0");
    assert_eq!(own::without_items(&own::Table, &ones([2, 3])).sum(..).to_string(), "36.0");
}

#[test]
fn what_the_host_may_skip_is_not_checked() {
    #[jit]
    fn skipped(x: &Array![f32; n, 3], flag: bool, count: usize, others: &[Array]) -> Array {
        if flag {
            let _: Array![f32; 7, 3] = x;
            return x.matmul(ones(4));
        }
        let _: Array![f32; 2, 3] = x;
        let y = if count > 0 { x + ones(4) } else { x.t() };
        for _ in others {
            x.sum(5);
        }
        #[unroll]
        for _ in 0..count {
            x.sum(5);
        }
        #[cfg(any())]
        x.sum(no_such_function());
        if !flag || x.sum(5) > 0.0 {
            return y;
        }
        x.sum(5)
    }
    assert_eq!(skipped(&ones([2, 3]), false, 0, &[]).shape(), [3, 2]);
}

#[test]
fn a_literal_or_an_eager_condition_takes_one_arm() {
    #[jit]
    fn by_flag(x: &Array![f32; 2, 3], flag: &Array![bool]) -> Array {
        if flag { x.sum(0) } else { x.sum(1) }
    }
    #[jit]
    fn with_literal(x: &Array![f32; 2, 3]) -> Array {
        by_flag(x, &Array::from(true))
    }
    #[traced]
    fn eager(mut x: Array![f32; 2, 3]) -> Array {
        for _ in 0..2 {
            x = x.sum(0);
        }
        if x > 0.0 { x } else { x + ones(2) + ones(3) }
    }
    assert_eq!(with_literal(&ones([2, 3])).to_string(), "[2. 2. 2.]");
    assert_eq!(eager(ones([2, 3])).to_string(), "6.0");
}

#[test]
fn a_host_loop_may_change_shapes() {
    #[jit]
    fn grow(x: &Array![f32; 2]) -> (Array![f32; 8], Array![f32; 4], Array![f32; 1]) {
        let (mut last, mut previous, mut broken) = (x.clone(), x.clone(), x.clone());
        #[unroll]
        for _ in 0..2 {
            previous = last;
            last = jnp::concatenate([last, last], 0);
        }
        for stop in [false, true] {
            if stop {
                broken = broken[..1];
                break;
            }
        }
        (last, previous, broken)
    }
    assert_eq!(grow(&ones(2)).0.shape(), [8]);
}

#[test]
fn closures_methods_and_macros_may_change_a_variable() {
    macro_rules! flip {
        ($x:ident) => {
            $x = $x.t()
        };
    }
    #[traced]
    fn flipped(x: &Array![f32; 2, 3]) -> Array![f32; 3, 2] {
        let (mut a, mut b, mut c, mut d) = (x.clone(), x.clone(), x.clone(), x.clone());
        let mut turn = || a = a.t();
        turn();
        b.clone_from(&x.t());
        Clone::clone_from(&mut c, &x.t());
        let early = a + b + c + x.t();
        flip!(d);
        early + d
    }
    assert_eq!(flipped(&ones([2, 3])).sum(..).to_string(), "30.0");
}

#[test]
fn a_weak_scalar_takes_the_type_of_other_paths() {
    #[jit]
    fn sums(xs: &Array![f16; n, 3]) -> (Array![f16; n, 3], Array![f16; 3]) {
        let mut total = 0;
        let before = for x in xs {
            let seen = total * 1;
            total += x;
            seen
        };
        if total.sum(..) > 100.0 {
            return (before, Array::from(0));
        }
        (before, if total[0] > 0.0 { total } else { 0.0 })
    }
    assert_eq!(sums(&ones([2, 3]).astype(DType::F16)).1.to_string(), "[2. 2. 2.]");
}

#[test]
fn a_default_dtype_depends_on_a_setting() {
    #[jit]
    fn wide(x: &Array![i32; n]) -> (Array![f64; n], Array![i64], Array![i64]) {
        (lax::add(ones(n), x.sqrt()), x.sum(..), x.argmax(0))
    }
    let x = array![1, 4];
    assert_eq!(jax::config::X64.with(true, || wide(&x)).0.to_string(), "[2. 3.]");
}

#[derive(Tree)]
struct Sized<const N: usize> {
    x: Array![f32; N],
}

#[jit]
impl<const N: usize> Sized<N> {
    fn outer<const M: usize, T: jax::Element>(&self, y: &Array![T; M]) -> Array![f32; N, M] {
        jnp::outer(self.x, y) + ones([N, M])
    }
}

impl<const N: usize> Sized<N> {
    #[jit]
    fn doubled(&self) -> Array![f32; N] {
        self.x * 2.0
    }

    #[jit]
    fn negated(x: &Array![f32; N]) -> Array {
        -x + jnp::zeros(N)
    }
}

#[test]
fn generic_parameters_are_left_to_the_trace() {
    let pair = Sized::<2> { x: ones(2) };
    assert_eq!(pair.outer::<1, i32>(&array![3]).to_string(), "[[4.]\n [4.]]");
    assert_eq!(Sized::<2>::negated(&pair.doubled()).to_string(), "[-2. -2.]");
    assert!(jax::catch(|| pair.outer::<2, i32>(&array![3])).is_err());
}

struct View<'a> {
    scale: &'a Array,
}

#[traced]
impl View<'_> {
    fn scaled(&self, x: &Array![f32; n]) -> Array![f32; n] {
        x * self.scale
    }
}

#[test]
fn values_that_are_not_arrays_have_no_rules() {
    use ndarray::array;
    const UNITS: Vec<String> = Vec::new();
    #[traced]
    fn total<'a>(view: &View<'a>, label: &str, x: &Array![f32; 3]) -> Array![f32; 3] {
        let mut total = view.scaled(x);
        for number in array![[1.0, 2.0], [3.0, 4.0]].iter() {
            total += *number;
        }
        let turn = random::normal(random::key(0), (3, DType::C64)) * 0.0;
        let turn: Array![jax::Complex<f32>; 3] = turn;
        total + turn.real() + label.len() + UNITS.len()
    }
    let x = ones(3);
    assert_eq!(total(&View { scale: &x }, "a", &x).to_string(), "[12. 12. 12.]");
}

#[test]
fn a_cast_leaves_a_weak_scalar_weak() {
    #[jit]
    fn scaled(x: &Array![f16; n], factor: f64) -> Array![f16; n] {
        lax::mul(x, factor as f32) * n as f32
    }
    assert_eq!(scaled(&ones(2).astype(DType::F16), 1.5).to_string(), "[3. 3.]");
}
