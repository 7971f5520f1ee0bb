//! What `export` writes, and what it refuses.

use jax::prelude::*;
use jax::{ErrorKind, Module};
use jax_workspace::{assert_arrays_close, assert_close, on_each_backend};

use super::{count, primitives, text_of};

/// The source of `golden.mlir`, which has every named composite.
#[jit]
fn sample(a: &Array) -> Vec<Array> {
    let pool =
        |a: &Array| lax::reduce_window(a, lax::Pooling::Max, &lax::Window::tiles([2, 2])).sum(..);
    let mut total = jnp::zeros([2]);
    for row in a {
        total = 2.0 * total + row;
    }
    vec![
        total * array![1.0, -1.0],
        jnp::sort(-a, 1),
        a.argmax(0),
        grad(pool)(a),
        linalg::solve(a, array![6.0, 7.0]),
        linalg::solve_triangular(linalg::cholesky(a), array![2.0, 3.0], linalg::Triangle::Lower),
        linalg::qr(a).1.get((0, 0)).abs(),
        linalg::eigvalsh(a),
        linalg::svdvals(a),
        random::key_data(&random::fold_in(&random::key(0), a.get((0, 0)).astype(DType::U32))),
    ]
}

fn check_sample(module: &Module) {
    let results = module.call(&[array![[4.0, 2.0], [2.0, 5.0]]]).unwrap();
    let spectrum = [4.5 - 4.25f64.sqrt(), 4.5 + 4.25f64.sqrt()];
    let expected: [&[f64]; 10] = [
        &[10.0, -9.0],
        &[-4.0, -2.0, -5.0, -2.0],
        &[0.0, 1.0],
        &[0.0, 0.0, 0.0, 1.0],
        &[1.0, 1.0],
        &[1.0, 1.0],
        &[20f64.sqrt()],
        &spectrum,
        &[spectrum[1], spectrum[0]],
        &[2285895361.0, 433833334.0],
    ];
    assert_eq!(results.len(), expected.len());
    for (result, expected) in results.iter().zip(expected) {
        assert_close(result, expected, if result.dtype().is_float() { 1e-5 } else { 0.0 });
    }
}

#[test]
fn text_from_the_first_release_keeps_loading() {
    let text = text_of("golden.mlir");
    on_each_backend(|| check_sample(&Module::from_stablehlo(&text).unwrap()));
}

#[test]
fn an_export_reads_back_as_the_same_primitives() {
    let exported = jax::export(sample, &jnp::zeros([2, 2])).unwrap();
    let text = exported.to_stablehlo().unwrap();
    assert!(!text.contains(file!()), "the text names no source file");
    let loaded = Module::from_stablehlo(&text).unwrap();
    check_sample(&exported);
    check_sample(&loaded);
    let [before, after] = [&exported, &loaded].map(primitives);
    for name in
        ["scan", "while", "sort", "argmax", "threefry2x32", "cholesky", "lu", "qr", "eigh", "svd"]
    {
        assert_eq!(count(&after, name), count(&before, name), "{name}");
    }
}

#[test]
fn captured_arrays_become_constants() {
    let (table, mask) = (jnp::arange(1000.0) * 0.5, (jnp::arange(1000) % 3).eq(0));
    let f = |(x, scale): &(Array, Array)| jnp::where_(&mask, x + &table, 0.0) * scale;
    let arguments = (jnp::ones([1000]), jnp::full((), 2.0));
    let text = jax::export(f, &arguments).unwrap().to_stablehlo().unwrap();
    let expected: Vec<_> =
        (0..1000).map(|i| if i % 3 == 0 { f64::from(i) + 2.0 } else { 0.0 }).collect();
    let loaded = Module::from_stablehlo(&text).unwrap();
    assert_eq!(format!("{loaded:?}"), "Module((float32[1000], float32[]) -> (float32[1000]))");
    on_each_backend(|| {
        let results = loaded.call(&[arguments.0.clone(), 2.0.into()]).unwrap();
        assert_close(&results[0], &expected, 0.0);
        assert_eq!(results[0].device(), jax::default_device().ok());
        let joined = jit(|x: &Array| loaded.call(&[x.clone(), 2.0.into()]).unwrap())(&arguments.0);
        assert_arrays_close(&joined[0], &results[0], 0.0);
    });
}

#[test]
fn what_stablehlo_cannot_hold_is_refused() {
    #[jit]
    fn prints(x: &Array) -> Array {
        jax::debug::print!("{}", x);
        x.clone()
    }
    #[jit]
    fn asserts(x: &Array) -> Array {
        assert!(x.sum(..) > 0.0);
        x.clone()
    }
    type Refusal = (fn(&Array) -> Array, &'static str);
    let refusals: [Refusal; 3] =
        [(prints, "print"), (asserts, "assertion"), (|x| linalg::eigvals(x), "eig")];
    for (f, cause) in refusals {
        let error = jax::export(f, &jnp::eye(2)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(cause), "{error}");
    }
    let mistake = jax::export(|x: &Array| x + jnp::ones([3]), &jnp::ones([2])).unwrap_err();
    assert_eq!(mistake.kind(), ErrorKind::Type);
}

#[test]
fn a_call_with_other_types_is_an_error() {
    let module = jax::export(|x: &Array| x * 2.0, &jnp::ones([2])).unwrap();
    let message = |arguments: &[Array]| module.call(arguments).unwrap_err().message().to_owned();
    assert_eq!(message(&[]), "the module takes 1 arguments, got 0");
    assert_eq!(
        message(&[array![1, 2]]),
        "argument 0 of the module must be float32[2], got int32[2]"
    );
}

#[jit]
fn add_earlier_rows(mut x: Array, steps: usize) -> Array {
    for i in 1..steps {
        x = x.at[i].add(x[i - 1] + x[i + 1]);
    }
    x
}

#[test]
fn a_loaded_loop_checks_only_the_indices_that_can_leave_their_range() {
    // The last read clamps from 4 steps on, and the last write is dropped at 5.
    let cases = [(3, [1., 6., 13., 4.]), (4, [1., 6., 13., 21.]), (5, [1., 6., 13., 21.])];
    for (steps, expected) in cases {
        let x = array![1.0, 2.0, 3.0, 4.0];
        let exported = jax::export(|x: &Array| add_earlier_rows(x.clone(), steps), &x).unwrap();
        let loaded = Module::from_stablehlo(&exported.to_stablehlo().unwrap()).unwrap();
        assert_close(&loaded.call(&[x]).unwrap()[0], &expected, 0.0);
        assert_eq!(count(&primitives(&loaded), "min") > 0, steps > 3);
    }
}
