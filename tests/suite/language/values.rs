//! Loops over arrays, carries, indexing, ownership and keys.

use jax::prelude::*;
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend};

use super::{count, error_of};

#[test]
fn a_literal_carry_takes_the_type_of_what_is_added() {
    #[jit]
    fn sums(xs: &Array, list: &[Array]) -> (Array, Array, Array) {
        let (mut total, mut time) = (0.0, 0.0);
        for x in xs {
            total += x * x;
            time += 0.1;
        }
        let mut penalty = 0.0;
        for w in list {
            let square = w * w;
            penalty += square.sum(..);
        }
        (total, time, penalty)
    }
    on_each_backend(|| {
        let xs = array![[2.0, 1.0], [3.0, 1.0], [4.0, 1.0]];
        let (total, time, penalty) = sums(&xs, &[array![1.0, 2.0], array![3.0]]);
        assert_arrays_close(&total, &array![29.0, 3.0], 0.0);
        assert_eq!(time.item::<f64>().unwrap(), 0.1 + 0.1 + 0.1);
        assert_close(&penalty, &[14.0], 0.0);
    });
}

#[test]
fn a_literal_is_lifted_by_what_flows_into_it() {
    #[jit]
    fn root(x: &Array) -> Array {
        let mut guess = 1.0;
        loop {
            let next = 0.5 * (guess + x / guess);
            if (next - guess).abs() < 1e-6 {
                break next;
            }
            guess = next;
        }
    }
    on_each_backend(|| {
        assert_close(&root(&2f32.into()), &[2f64.sqrt()], 1e-6);
        assert_close(&grad(root)(&Array::from(4f32)), &[0.25], 1e-5);
    });
}

#[test]
fn arrays_zip_enumerate_and_reverse() {
    #[jit]
    fn rows(xs: &Array, ys: &Array) -> ((Array, Array), Array, Array) {
        let pairs = for (i, (x, y)) in xs.zip(ys).enumerate().rev() {
            (x * y, i as i32)
        };
        let sparse = for (x, n) in xs.iter().skip(1).step_by(2).take(5).zip(10..) {
            x + n
        };
        let unrolled = #[unroll]
        for x in xs {
            x + 1
        };
        (pairs, sparse, unrolled)
    }
    on_each_backend(|| {
        let ((products, positions), sparse, unrolled) =
            rows(&array![1, 2, 3, 4], &array![10, 20, 30]);
        assert_close(&products, &[90.0, 40.0, 10.0], 0.0);
        assert_close(&positions, &[2.0, 1.0, 0.0], 0.0);
        assert_close(&sparse, &[12.0, 15.0], 0.0);
        assert_close(&unrolled, &[2.0, 3.0, 4.0, 5.0], 0.0);
    });
}

#[test]
fn a_loop_with_exits_is_one_scan_of_any_length() {
    #[traced]
    fn search(x: &Array, steps: usize) -> Array {
        let mut x = x.clone();
        for i in 0..steps {
            if x > 100.0 {
                return x;
            }
            if i % 2 == 1 {
                continue;
            }
            x *= 2.0;
        }
        -x
    }
    let graph = |steps| make_jaxpr(|x: &Array| search(x, steps))(&Array::from(1f32)).primitives();
    assert_eq!(graph(10), graph(1_000_000));
    assert_eq!(
        graph(10).iter().filter(|name| ["scan", "while"].contains(&name.as_str())).count(),
        1
    );
    on_each_backend(|| {
        let slopes = [3, 40].map(|steps| grad(|x: &Array| search(x, steps))(&Array::from(1f32)));
        assert_close(&jnp::stack(slopes, 0), &[-4.0, 128.0], 0.0);
    });
}

#[derive(Tree)]
struct Particle {
    position: Array,
    mass: Array,
    #[tree(static)]
    name: String,
}

#[test]
fn only_what_changes_is_carried() {
    #[jit]
    fn drift(mut particle: Particle) -> Particle {
        for _ in 0..3 {
            particle = Particle { position: particle.position + particle.mass, ..particle };
        }
        if particle.position > 5.0 {
            return particle;
        }
        particle.position = 0.0;
        particle
    }
    let particle =
        |mass: f32| Particle { position: 0f32.into(), mass: mass.into(), name: "a".into() };
    on_each_backend(|| {
        assert_close(&drift(particle(2.0)).position, &[6.0], 0.0);
        assert_close(&drift(particle(1.0)).position, &[0.0], 0.0);
    });
    let graph = make_jaxpr(|p: &Particle| drift(tree::map(p, Array::clone)))(&particle(1.0));
    // The position and the counter.
    assert!(graph.to_string().contains("carries=2"), "{graph}");
}

#[test]
fn an_early_return_is_one_cond_and_keeps_the_gradient_finite() {
    #[jit]
    fn root(x: &Array) -> Array {
        if x <= 0.0 {
            return 0.0;
        }
        x.sqrt()
    }
    #[jit]
    fn is_large(x: &Array) -> Array {
        if x > 0.0 && x.sqrt() > 2.0 { x.sqrt() } else { 3.0 * x }
    }
    assert_eq!(count("cond", root, &1f32.into()), 1);
    on_each_backend(|| {
        let xs = array![-1.0, 0.0, 16.0];
        assert_close(&vmap(grad(root))(&xs), &[0.0, 0.0, 0.125], 0.0);
        assert_close(&grad(|v: &Array| vmap(is_large)(v).sum(..))(&xs), &[3.0, 3.0, 0.125], 0.0);
    });
}

#[test]
fn a_lane_never_runs_a_loop_that_it_does_not_reach() {
    #[jit]
    fn count_down(x: &Array) -> Array {
        let mut v = x.clone();
        if x > 0.0 {
            while v != 0.0 {
                v -= 1.0;
            }
        }
        v
    }
    #[jit]
    fn doubled(mut x: Array, times: &Array) -> Array {
        let mut done = 0;
        while done < times {
            (done, x) = (done + 1, x * 2);
        }
        x
    }
    on_each_backend(|| {
        assert_close(&vmap(count_down)(&array![3.0, -0.5]), &[0.0, -0.5], 0.0);
        let table = vmap_at(array![0, 3], |n| vmap_at(array![1, 5], |x| doubled(x, &n)));
        assert_close(&table, &[1.0, 5.0, 8.0, 40.0], 0.0);
    });
}

#[test]
fn brackets_index_and_update() {
    #[jit]
    fn pick(m: &Array, list: &[Array]) -> Vec<Array> {
        let row = &m[1];
        let mut x = jnp::arange(4);
        for i in 1..4 {
            x = x.at[i].add(x[i - 1]);
        }
        let both = if m[0][1] > list[0][-1] { m[(0, 0)] } else { list[0][x[1]] };
        vec![m[(1, ..2)], row * 2.0, m[2].sum(..), jnp::abs(&m[(.., 0)]), x, both, x[11]]
    }
    on_each_backend(|| {
        let picked = pick(&jnp::arange(9.0).reshape([3, 3]), &[array![7.0, 8.0]]);
        let expected: [&[f64]; 7] =
            [&[3., 4.], &[6., 8., 10.], &[21.], &[0., 3., 6.], &[0., 1., 3., 6.], &[8.], &[6.]];
        picked.iter().zip(expected).for_each(|(x, expected)| assert_close(x, expected, 0.0));
    });
}

#[test]
fn closures_share_the_arrays_that_they_capture() {
    #[jit]
    fn scaled(x: Array, scale: Array) -> Array {
        let times = |y: Array| y * scale;
        let plus = move |y: Array| y + scale;
        let each = vmap(|row: &Array| vmap(|y: &Array| y * scale + row.sum(..))(row))(&x);
        let both = lax::cond(true, || each, || each * 2.0);
        times(times(x)) + plus(plus(x)) + both * scale
    }
    on_each_backend(|| assert_close(&scaled(array![[1.0, 2.0]], 2f32.into()), &[19.0, 28.0], 0.0));
}

#[test]
fn keys_are_consumed_once_on_every_path() {
    #[jit]
    fn draw(mut key: Key, x: &Array) -> Vec<Array> {
        let walk = for _ in 0..2 {
            let (next, own) = random::split(key);
            key = next;
            random::normal(own, [1])
        };
        let [first, second, third] = random::split_into(key);
        let either = if x > 0.0 { random::normal(first, [1]) } else { random::uniform(first, [1]) };
        let slope = grad_at(x, |x| (x * random::normal(second, [1])).sum(..));
        let each = for key in random::split_many(third, [2]) {
            random::uniform(key, [1])
        };
        vec![walk, either, slope, each]
    }
    on_each_backend(|| {
        let (key, a) = random::split(random::key(1));
        let (key, b) = random::split(key);
        let [first, second, third] = random::split_into(key);
        let expected = [
            jnp::stack([random::normal(a, [1]), random::normal(b, [1])], 0),
            random::uniform(first, [1]),
            random::normal(second, [1]).sum(..),
            vmap_at(random::split_many(third, [2]), |key| random::uniform(key, [1])),
        ];
        for (actual, expected) in
            draw(random::key(1), &jnp::zeros([1]).sum(..)).iter().zip(&expected)
        {
            assert_arrays_close(actual, expected, 1e-6);
        }
    });
}

#[test]
fn mistakes_that_types_cannot_catch_name_the_line() {
    #[jit]
    fn vector_condition(x: &Array) -> jax::Result<Array> {
        Ok(if x > 0.0 { x } else { -x })
    }
    #[jit]
    fn growing(x: &Array) -> jax::Result<Array> {
        let mut all = x.clone();
        for _ in 0..3 {
            all = jnp::concatenate([&all, x], 0);
        }
        Ok(all)
    }
    #[jit]
    fn uneven(x: &Array) -> jax::Result<Array> {
        Ok(if x[0] > 0.0 { x } else { x[..1] })
    }
    struct Keeper(std::sync::Mutex<Array>);
    impl Keeper {
        fn keep(&self, y: Array) {
            *self.0.lock().unwrap() = y;
        }
    }
    #[jit]
    fn leaking(x: &Array) -> jax::Result<Array> {
        let keeper = Keeper(x.clone().into());
        if x[0] > 0.0 {
            keeper.keep(x * 2.0);
        }
        Ok(keeper.0.into_inner().unwrap() + 1.0)
    }
    #[jit]
    fn endless(x: &Array) -> jax::Result<Array> {
        let mut x = x.clone();
        while x.ndim() == 1 {
            x *= 2.0;
            if x[0] > 9.0 {
                break;
            }
        }
        Ok(x)
    }
    #[jit]
    fn late_error(x: &Array) -> jax::Result<Array> {
        if x[0] > 0.0 {
            return Ok(x);
        }
        Array::from_slice(&[1f32], &[2])?;
        Ok(-x)
    }
    #[jit]
    fn misshapen(x: &Array) -> jax::Result<Array> {
        let (y, z) = (x * x, jnp::ones([3]));
        let sum = y + 2.0 * z;
        Ok(sum + y + z)
    }
    let x = array![1.0, 2.0];
    for (result, text, source) in [
        (vector_condition(&x), "jnp::where_", "Ok(if x > 0.0"),
        (growing(&x), "`all`, but float32[2] becomes float32[4]", "for _ in 0..3"),
        (uneven(&x), "float32[2] and float32[1]", "Ok(if x[0] > 0.0"),
        (leaking(&x), "RefCell", "keeper.0.into_inner()"),
        (endless(&x), "make it a `loop`", "while x.ndim() == 1"),
        (misshapen(&x), "float32[2] and float32[3]", "let sum = y"),
        (late_error(&x), "`?`", "fn late_error"),
    ] {
        let (message, line) = error_of(result, include_str!("values.rs"));
        assert!(message.contains(text) && line.contains(source), "{message} at {line}");
    }
}
