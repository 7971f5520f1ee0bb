//! Modules that JAX wrote, against its results. `scripts/record_modules.py` has their source.

use jax::prelude::*;
use jax::{Modes, Module, check_grads};
use jax_workspace::{assert_arrays_close, on_each_backend};

use super::{count, data, primitives, stored, text_of};

fn load(name: &str) -> Module {
    Module::from_stablehlo(&text_of(name)).unwrap()
}

fn inputs() -> [Array; 2] {
    let values = jax::io::load_npz(data("values.npz")).unwrap();
    ["x", "i"].map(|name| values[name].clone())
}

#[test]
fn results_are_those_of_jax() {
    on_each_backend(|| {
        let values = jax::io::load_npz(data("values.npz")).unwrap();
        let exported = ["golden.mlir", "rules.mlir"];
        for (file, text) in stored().iter().filter(|(file, _)| !exported.contains(&&file[..])) {
            let module = Module::from_stablehlo(text).unwrap_or_else(|e| panic!("{file}: {e}"));
            let (name, _) = file.split_once('.').unwrap();
            let results = module.call(&inputs()).unwrap();
            assert!(!values.contains_key(&format!("{name}.{}", results.len())));
            for (position, result) in results.iter().enumerate() {
                println!("result {position} of {file}");
                assert_arrays_close(result, &values[&format!("{name}.{position}")], 2e-5);
            }
        }
    });
}

#[test]
fn the_forms_of_jax_become_primitives() {
    let loops = primitives(&load("loops.located.mlir"));
    assert_eq!([count(&loops, "scan"), count(&loops, "while")], [2, 1]);
    // Only the second loop reads or writes anything but whole rows in turn.
    assert_eq!([count(&loops, "gather"), count(&loops, "scatter")], [1, 1]);

    let orders = primitives(&load("orders.plain.mlir"));
    for name in ["sort", "argmax", "argmin", "top_k", "cumsum", "cummax"] {
        assert!(count(&orders, name) > 0, "{name} is not among {orders:?}");
    }
    let samples = primitives(&load("samples.plain.mlir"));
    assert_eq!([count(&samples, "threefry2x32"), count(&samples, "scan")], [2, 0]);
    let slopes = primitives(&load("slopes.plain.mlir"));
    assert_eq!([count(&slopes, "erf_inv"), count(&slopes, "logistic")], [1, 1]);
}

#[test]
fn a_near_miss_of_a_form_keeps_its_own_meaning() {
    let text = text_of("samples.plain.mlir");
    let usual = load("samples.plain.mlir").call(&inputs()).unwrap().remove(0);
    for (from, to) in [
        ("[13, 15, 26, 6]", "[13, 15, 26, 7]"),
        ("466688986", "466688987"),
        ("stablehlo.or ", "stablehlo.and "),
    ] {
        let changed = Module::from_stablehlo(&text.replace(from, to)).unwrap();
        assert_eq!(count(&primitives(&changed), "threefry2x32"), 0, "{to}");
        assert_ne!(changed.call(&inputs()).unwrap()[0].to_string(), usual.to_string());
    }
}

#[test]
fn a_near_miss_of_a_formula_stays_a_formula() {
    let text = text_of("slopes.plain.mlir");
    for (from, to, name) in [
        ("1.31467748", "1.32", "erf_inv"),
        ("stablehlo.sqrt", "stablehlo.rsqrt", "erf_inv"),
        ("stablehlo.exponential ", "stablehlo.exponential_minus_one ", "logistic"),
    ] {
        let changed = Module::from_stablehlo(&text.replace(from, to)).unwrap();
        assert_eq!(count(&primitives(&changed), name), 0, "{to}");
    }
}

#[test]
fn loaded_modules_have_derivatives() {
    let [x, i] = inputs();
    // The first element is 0, where the sign of a QR factor jumps.
    let x = 0.8 * x + 0.1;
    let chosen = [
        ("loops.located.mlir", &[0, 1, 2, 4, 5][..]),
        ("factors.plain.mlir", &[0, 2, 4, 5, 8, 10]),
        ("slopes.plain.mlir", &[0, 1]),
    ];
    for (name, positions) in chosen {
        let module = load(name);
        let f = |x: &Array| {
            let results = module.call(&[x.clone(), i.clone()]).unwrap();
            Vec::from_iter(positions.iter().map(|&position| results[position].clone()))
        };
        check_grads(f, &x, 1, Modes::Both).unwrap_or_else(|error| panic!("{name}: {error}"));
    }
}

#[test]
fn loaded_modules_can_be_batched() {
    let [x, i] = inputs();
    let batch = vec![jnp::stack([&x, &x.cos()], 0), jnp::stack([&i, &(&i + 1)], 0)];
    for name in ["loops.located.mlir", "indexing.plain.mlir", "samples.plain.mlir"] {
        let module = load(name);
        let batched = vmap(|x: &[Array]| module.call(x).unwrap())(&batch);
        let alone = module.call(&tree::map(&batch, |lanes| lanes.get(1))).unwrap();
        batched
            .iter()
            .zip(&alone)
            .for_each(|(all, one)| assert_arrays_close(&all.get(1), one, 1e-6));
    }
}
