//! Functions that are compiled ahead of time.

use jax::prelude::*;
use jax::{ErrorKind, Result, compile, compile_at, placeholder};
use jax_workspace::{
    XLA_IS_PUBLISHED, assert_close, engine, in_child, on_each_backend, printed_by, xla,
};

use crate::allocations;

#[derive(Tree)]
struct Layer {
    w: Array,
    b: Array,
}

fn layer(w: Array) -> Layer {
    Layer { w, b: array![0.5, 0.5] }
}

#[test]
fn a_function_compiles_without_data_and_refuses_other_arguments() {
    on_each_backend(|| {
        let like = (vec![layer(placeholder(DType::F32, [2, 2]))], placeholder(DType::F32, [2]));
        let network = compile_at(&like, |(layers, x)| layers[0].w.dot(x) + &layers[0].b).unwrap();
        let (layers, x) = (vec![layer(array![[1.0, 2.0], [3.0, 4.0]])], array![1.0, 1.0]);
        let y = network.call((&layers[..], &x)).unwrap();
        assert_eq!((y.to_string().as_str(), y.device()), ("[3.5 7.5]", Some(network.device())));

        let error = network.call((vec![layer(array![[1, 2]])], &x)).unwrap_err();
        assert_eq!(
            error.message(),
            "argument `0.0.w` was compiled as float32[2,2], got int32[1,2]"
        );
        assert_eq!((error.kind(), error.location().unwrap().file()), (ErrorKind::Type, file!()));
        let error = network.call((&layers[..0], &x)).unwrap_err();
        assert!(error.message().ends_with("got 3 and 1 arrays"), "{error}");

        assert_eq!(network.jaxpr().primitives(), ["dot_general", "add"]);
        assert!(network.stablehlo().unwrap().contains("stablehlo.dot_general"));
    });
}

#[test]
fn mistakes_in_the_function_and_uses_of_a_placeholder_are_errors() {
    let x = placeholder(DType::F32, [2]);
    let error = compile_at(&x, |x| x + jnp::ones([3])).unwrap_err();
    assert!(error.message().ends_with("float32[2] and float32[3]"), "{error}");

    let double = compile_at(&x, |x| x * 2).unwrap();
    let errors = [
        double.call(&x).err(),
        x.to_vec::<f32>().err(),
        jax::catch(|| &x + 1).err(),
        compile_at(&x, |y| y + &x).err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert!(error.message().contains("a placeholder for float32[2] has no data"), "{error}");
    }
}

#[test]
fn memory_is_known_for_arrays_that_could_never_be_allocated() {
    on_each_backend(|| {
        let (side, matrix) = (1 << 18, 4 << 36);
        let x = placeholder(DType::F32, [side, side]);
        let cube = compile_at(&x, |x| x.matmul(&x).matmul(&x)).unwrap().memory().unwrap();
        assert_eq!((cube.arguments, cube.results), (matrix, matrix));
        assert!((3 * matrix..4 * matrix).contains(&cube.total()), "{cube:?}");

        let update = compile_at(&x, |x| x.at(3).set(1.0)).unwrap().memory().unwrap();
        assert_eq!(update.reused, matrix);
        assert!(update.total() < matrix + (8 << 20), "{update:?}");
    });
}

#[test]
fn a_call_allocates_what_memory_says() {
    // A process of its own has no freed blocks to use again.
    let mut child = in_child(|| {
        let x = jnp::ones([300, 300]);
        let mixture = compile_at(&x, |x| {
            let matrix = nn::softmax(x.matmul(&x), -1) + jnp::eye(300);
            fft::irfft(fft::rfft(linalg::solve(matrix, jnp::sort(x, 0))) * 2)
        });
        let mixture = mixture.unwrap();
        let memory = mixture.memory().unwrap();
        let stated = memory.results + memory.workspace;
        let (seen, _) = allocations::peak_bytes(|| mixture.call(&x).unwrap());
        // The size of a block is rounded up by less than an eighth.
        assert!((stated..stated + stated / 8).contains(&seen), "{seen} bytes for {memory:?}");
    });
    printed_by(child.env("JAX_PLATFORMS", "cpu"));
}

#[test]
fn an_owned_argument_is_donated_and_a_shared_one_is_kept() -> Result<()> {
    let mark = |x: Array| x.at(0).add(1.0);
    on_each_backend(|| {
        let x = jnp::zeros([1000]);
        let marked = compile_at(&x, mark).unwrap();
        let twice = marked.call(marked.call(x.clone()).unwrap()).unwrap();
        assert_eq!([x, twice].map(|x| x.sum(..).item::<f32>().unwrap()), [0.0, 2.0]);
    });
    let x = jax::device_put(&jnp::zeros([1000]), &engine())?;
    let address = |x: &Array| x.as_ndarray::<f32>().map(|view| view.as_ptr());
    let before = address(&x)?;
    assert_eq!(address(&compile_at(&x, mark)?.call(x)?)?, before);
    Ok(())
}

#[test]
fn captures_keys_assertions_and_transformations_work() {
    #[traced]
    fn checked_root(x: &Array) -> Array {
        assert!(x >= 0.0, "{x} is negative");
        x.sqrt()
    }
    on_each_backend(|| {
        let (table, scalar) = (jnp::arange(1000.0), placeholder(DType::F32, ()));
        let root = compile(|x: &Array| checked_root(x) * table.get(2), &scalar);
        let (root, numbers) = (root.unwrap(), array![4.0, -1.0]);
        assert_close(&root.call(numbers.get(0)).unwrap(), &[4.0], 1e-6);
        assert_eq!(root.call(numbers.get(1)).unwrap_err().message(), "-1.0 is negative");
        assert_close(&grad(|x: &Array| root.call(x).unwrap())(&numbers.get(0)), &[0.5], 1e-6);

        let draw = compile_at(&random::key(0), |key| random::bits(key, [2])).unwrap();
        let expected = random::bits(random::key(7), [2]).to_string();
        assert_eq!(draw.call(random::key(7)).unwrap().to_string(), expected);
    });
}

#[test]
fn an_argument_on_another_device_is_refused_only_if_it_is_committed() -> Result<()> {
    if XLA_IS_PUBLISHED {
        let x = jax::with_default_device(&engine(), || array![1, 2]);
        let next = compile_at(&jax::device_put(&x, &xla())?, |x| x + 1)?;
        assert_eq!(next.call(&x)?.device(), Some(xla()));
        let error = next.call(jax::device_put(&x, &engine())?).unwrap_err();
        assert!(error.message().contains("compiled for xla-cpu:0"), "{error}");
        let mut y = [0, 0];
        next.real_time()?.call().argument(&[5, 6]).result(&mut y).run()?;
        assert_eq!(y, [6, 7]);
    }
    Ok(())
}
