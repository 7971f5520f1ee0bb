//! Text that must be refused, with its position, and never with a panic.
//!
//! `JAX_FUZZ_ROUNDS=n` tries more mutations, and `JAX_TEST_SEED=n` others.

use std::hash::{DefaultHasher, Hash, Hasher};

use jax::{ErrorKind, Module};
use jax_workspace::setting;

use super::stored;

fn refusal(text: &str) -> jax::Error {
    Module::from_stablehlo(text)
        .map_err(without_unwinding)
        .expect_err(text.get(..300).unwrap_or(text))
}

/// The loader gives this kind to a panic that it has caught, which would end a program that aborts.
fn without_unwinding(error: jax::Error) -> jax::Error {
    assert_ne!(error.kind(), ErrorKind::Compile, "{error}");
    error
}

fn main_with(line: &str) -> String {
    format!(
        "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {{\n  {line}\n  return %r : tensor<2xf32>\n}}"
    )
}

#[test]
fn an_error_names_its_cause_line_and_column() {
    use ErrorKind::*;
    let rows = [
        (
            "%r = stablehlo.wobble %x : tensor<2xf32>",
            Unsupported,
            3,
            "stablehlo.wobble: the operation is not supported",
        ),
        (
            "%r = stablehlo.custom_call @mine(%x) : (tensor<2xf32>) -> tensor<2xf32>",
            Unsupported,
            3,
            "@mine",
        ),
        ("%r = stablehlo.negate %x : tensor<?xf32>", Unsupported, 30, "dynamic shapes"),
        ("%r = stablehlo.convert %x : tensor<2xf8E5M2>", Unsupported, 40, "`f8E5M2`"),
        (
            "%r = call @main(%x) : (tensor<2xf32>) -> tensor<2xf32>",
            Unsupported,
            3,
            "@main calls itself",
        ),
        (
            "%r = call @other(%x) : (tensor<2xf32>) -> tensor<2xf32>",
            Syntax,
            3,
            "no function @other",
        ),
        ("%r = stablehlo.negate %y : tensor<2xf32>", Syntax, 25, "%y is not defined"),
        ("%x = stablehlo.negate %x : tensor<2xf32>", Syntax, 3, "%x is defined twice"),
        (
            "%r = stablehlo.constant dense<[1.0, é]> : tensor<2xf32>",
            Syntax,
            39,
            "expected a float32",
        ),
        (
            "%r = stablehlo.constant dense_resource<__elided__> : tensor<2xf32>",
            Unsupported,
            27,
            "leaves out",
        ),
        ("%r = stablehlo.not %x : tensor<2xf32>", Type, 3, "needs a boolean or integer dtype"),
        (
            "%r = stablehlo.is_finite %x : tensor<2xf32>",
            Type,
            3,
            "declared as (float32[2]) but are (bool[2])",
        ),
        (
            "%r = stablehlo.slice %x [1:3] : (tensor<2xf32>) -> tensor<2xf32>",
            Type,
            3,
            "must lie within",
        ),
    ];
    for (line, kind, column, cause) in rows {
        let error = refusal(&main_with(line));
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.message().starts_with(&format!("line 2, column {column}: ")), "{error}");
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(refusal("").message().starts_with("line 1, column 1: expected a StableHLO module"));
}

/// These go through functions of the library that panic on such operands.
#[test]
fn an_ill_typed_operation_is_refused_without_unwinding() {
    let rows = [
        ("stablehlo.reshape %x", "2xf32", "3xf32", "reshape"),
        ("stablehlo.broadcast_in_dim %x, dims = [0]", "2xf32", "3xf32", "broadcast"),
        ("stablehlo.dot %x, %x", "2x3xf32", "2x3xf32", "dot"),
        ("stablehlo.bitcast_convert %x", "3xi8", "f32", "a last axis of length 4"),
        ("stablehlo.reduce_precision %x, format = e5m2", "2xi32", "2xi32", "not defined for int32"),
        ("chlo.acos %x", "2xi32", "2xi32", "not defined for int32"),
        ("chlo.lgamma %x", "complex<f32>", "complex<f32>", "not defined for complex64"),
        ("stablehlo.convert %x", "36028797018963968xi8", "i8", "2^50"),
    ];
    for (operation, from, to, cause) in rows {
        let operands = vec![format!("tensor<{from}>"); operation.matches("%x").count()].join(", ");
        let error = refusal(&format!(
            "func.func @main(%x: tensor<{from}>) -> tensor<{to}> {{
                %r = {operation} : ({operands}) -> tensor<{to}>
                return %r : tensor<{to}>
            }}"
        ));
        assert!(error.message().contains(cause), "{error}");
    }
}

#[test]
fn another_format_is_named() {
    let text = main_with("%r = stablehlo.negate %x : tensor<2xf32>");
    let rows = [
        (String::from_utf8_lossy(b"ML\xefR\x0dStableHLO_v1").into_owned(), "MLIR bytecode"),
        ("HloModule jit_f, entry_computation_layout={}".into(), "not StableHLO"),
        (format!("'{}'", text.escape_debug()), "`repr`"),
        (text.escape_debug().to_string(), "`repr`"),
        (text.chars().flat_map(|c| [c, '\0']).collect(), "UTF-16"),
        (format!("{}\n...\n{text}", text.replace("main", "helper")), "expected a function"),
    ];
    for (text, cause) in rows {
        assert!(refusal(&text).message().contains(cause), "{}", refusal(&text));
    }
}

/// Functions of which each calls the next `calls` times.
fn chain(length: usize, calls: usize) -> String {
    let function = |name: &str, body: String| {
        format!("func.func @{name}(%0: tensor<f32>) -> tensor<f32> {{\n{body}\n}}\n")
    };
    let link = |level: usize| {
        let call =
            |i| format!("%{} = call @f{}(%{i}) : (tensor<f32>) -> tensor<f32>\n", i + 1, level + 1);
        let name = if level == 0 { "main".into() } else { format!("f{level}") };
        function(
            &name,
            (0..calls).map(call).collect::<String>() + &format!("return %{calls} : tensor<f32>"),
        )
    };
    (0..length).map(link).collect::<String>()
        + &function(&format!("f{length}"), "return %0 : tensor<f32>".into())
}

fn branches(depth: usize) -> String {
    let (open, close) = (
        "%r = \"stablehlo.case\"(%i) ({\n",
        "}) : (tensor<i32>) -> tensor<i32>\nstablehlo.return %r : tensor<i32>\n",
    );
    format!(
        "func.func @main(%i: tensor<i32>) -> tensor<i32> {{\n{}stablehlo.return %i : tensor<i32>\n{}}}",
        open.repeat(depth),
        close.repeat(depth)
    )
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    for text in [chain(100, 1), branches(99)] {
        let module = Module::from_stablehlo(&text).unwrap();
        assert_eq!(
            module.call(&[3.into()]).unwrap()[0].astype(jax::DType::I32).item::<i32>().unwrap(),
            3
        );
        Module::from_stablehlo(&module.to_stablehlo().unwrap()).unwrap();
    }
    let attribute = |opening: &str| {
        main_with(&format!("%r = stablehlo.negate %x {{a = {}", opening.repeat(100_000)))
    };
    for text in
        [chain(102, 1), chain(20_000, 1), branches(100_000), attribute("["), attribute("{a = ")]
    {
        assert!(refusal(&text).message().contains("nest at most 100 deep"));
    }
}

#[test]
fn calls_that_multiply_are_refused_before_they_are_inlined() {
    assert!(refusal(&chain(90, 2)).message().contains("with its calls inlined"));
}

/// Changes one token, or the lines around it, mostly in ways that still parse.
fn mutate(text: &str, seed: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    let mut below = |limit: usize| {
        hasher.write_u8(0);
        (hasher.finish() % limit as u64) as usize
    };
    let is_boundary = |c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.';
    let mut tokens: Vec<_> = text.split_inclusive(is_boundary).collect();
    let (place, other) = (below(tokens.len()), below(tokens.len()));
    let is_number = |token: &&str| token.starts_with(|c: char| c.is_ascii_digit());
    let replace = |is_wanted: &dyn Fn(&&str) -> bool, new: Option<&str>| {
        let find = |start| tokens.iter().skip(start).position(is_wanted).map(|i| start + i);
        let (at, source) = (find(place)?, find(other)?);
        let word = new.unwrap_or(tokens[source].trim_end_matches(is_boundary));
        let end = &tokens[at][tokens[at].trim_end_matches(is_boundary).len()..];
        Some([&tokens[..at], &[word, end], &tokens[at + 1..]].concat().concat())
    };
    const NUMBERS: [&str; 8] =
        ["0", "1", "2", "3", "-1", "64", "72057594037927936", "18446744073709551615"];
    const TYPES: [&str; 8] = ["f32", "i32", "i1", "ui32", "f16", "complex<f32>", "4x", "2x"];
    let changed = match below(8) {
        0 | 1 => {
            replace(&|token| is_number(token) && !token.contains('x'), Some(NUMBERS[below(8)]))
        }
        2 => replace(&is_number, None),
        3 => replace(&|token| token.starts_with("stablehlo."), None),
        4 => Some(text.replace(
            TYPES[below(8)],
            ["i8", "i1", "f64", "complex<f64>", "0x", "1x", "", "4294967296x"][below(8)],
        )),
        5 => replace(&|_| true, None),
        6 => Some(tokens[..place].concat()),
        _ => {
            tokens.drain(place..(place + below(4) + 1).min(tokens.len()));
            Some(tokens.concat())
        }
    };
    changed.filter(|text| !text.is_empty()).unwrap_or_else(|| text.into())
}

#[test]
fn mutated_modules_load_or_are_refused() {
    let (modules, seed, mut loaded) = (stored(), setting("JAX_TEST_SEED", 0), 0);
    let rounds = setting("JAX_FUZZ_ROUNDS", 400);
    for round in 0..rounds {
        let (name, text) = &modules[round as usize % modules.len()];
        let text =
            (0..=round % 3 / 2).fold(text.clone(), |text, step| mutate(&text, (seed, round, step)));
        // Writing lowers the graph, which verifies it.
        let outcome = std::panic::catch_unwind(|| {
            Module::from_stablehlo(&text)
                .map_err(without_unwinding)
                .map(|module| drop(module.to_stablehlo()))
        });
        match outcome.unwrap_or_else(|_| panic!("round {round} on {name}")) {
            Ok(()) => loaded += 1,
            Err(error) => assert!(error.message().starts_with("line "), "{error}"),
        }
    }
    assert!(0 < loaded && loaded < rounds, "{loaded} of {rounds} load");
}
