//! Spellings and corners of StableHLO that JAX's modules do not show, with values worked by hand.

use jax::prelude::*;
use jax::{ErrorKind, Module};
use jax_workspace::{assert_close, engine, on_each_backend};

use super::text_of;

/// Runs operations whose last result is `%r`.
fn run(body: &str, ty: &str) -> jax::Result<Array> {
    let text =
        format!("func.func @main() -> tensor<{ty}> {{\n{body}\nreturn %r : tensor<{ty}>\n}}");
    Ok(Module::from_stablehlo(&text)?.call(&[])?.remove(0))
}

fn constant(name: &str, elements: &str, ty: &str) -> String {
    format!("%{name} = stablehlo.constant dense<{elements}> : tensor<{ty}>\n")
}

#[test]
fn literals_have_every_spelling() {
    let rows: [(&str, &str, &[f64]); 9] = [
        ("[[1, -2], [255, 0x7F]]", "2x2xi8", &[1.0, -2.0, -1.0, 127.0]),
        ("\"0x0000803F000000C0\"", "2xf32", &[1.0, -2.0]),
        ("\"0x003C\"", "3xf16", &[1.0; 3]),
        ("[0xFF80, 1.5e+00, -0.25]", "3xbf16", &[f64::NEG_INFINITY, 1.5, -0.25]),
        ("4294967295", "2xui32", &[4294967295.0; 2]),
        ("[true, false]", "2xi1", &[1.0, 0.0]),
        ("\"0x05\"", "3xi1", &[1.0, 0.0, 1.0]),
        ("\"0x000101\"", "3xi1", &[0.0, 1.0, 1.0]),
        ("", "0x4xf64", &[]),
    ];
    for (elements, ty, expected) in rows {
        assert_close(&run(&constant("r", elements, ty), ty).unwrap(), expected, 0.0);
    }
}

#[test]
fn text_loads_as_editors_and_shells_save_it() {
    let text = text_of("loops.located.mlir");
    let written = |text: &str| Module::from_stablehlo(text).unwrap().to_stablehlo().unwrap();
    for saved in [
        format!("\u{feff}{text}"),
        format!("// saved\n{text}").replace('\n', "\r\n"),
        format!("{text}\n>>> done in 0.3 s \u{2713}\0"),
        text.replace("  ", "\t"),
    ] {
        assert_eq!(written(&saved), written(&text));
    }
}

#[test]
fn elementwise_operations_cover_stablehlo_s_dtypes() {
    let rows: [(&str, [&str; 2], &str, &[f64]); 3] = [
        ("power", ["[3, -2, -1, 2]", "[4, 3, -3, -1]"], "4xi32", &[81.0, -8.0, -1.0, 0.0]),
        ("add", ["[true, true, false]", "[true, false, false]"], "3xi1", &[1.0, 1.0, 0.0]),
        ("minimum", ["[true, true]", "[true, false]"], "2xi1", &[1.0, 0.0]),
    ];
    for (name, [x, y], ty, expected) in rows {
        let operands = constant("x", x, ty) + &constant("y", y, ty);
        let body = format!("{operands}%r = stablehlo.{name} %x, %y : tensor<{ty}>");
        assert_close(&run(&body, ty).unwrap(), expected, 0.0);
    }
}

#[test]
fn an_extremum_of_constants_keeps_nan() {
    let operands =
        constant("x", "[0x7FC00000, 1.0]", "2xf32") + &constant("y", "[1.0, 0x7FC00000]", "2xf32");
    on_each_backend(|| {
        for name in ["maximum", "minimum"] {
            let body = format!("{operands}%r = stablehlo.{name} %x, %y : tensor<2xf32>");
            assert_close(&run(&body, "2xf32").unwrap(), &[f64::NAN; 2], 0.0);
        }
    });
}

#[test]
fn a_hyperbolic_function_is_accurate_for_a_large_argument() {
    for (name, expected) in [("sinh", (-80.5f64).sinh()), ("cosh", 80.5f64.cosh())] {
        let body = format!("%r = chlo.{name} %x : tensor<f32> -> tensor<f32>");
        let result = run(&(constant("x", "-80.5", "f32") + &body), "f32").unwrap();
        assert!((f64::from(result.item::<f32>().unwrap()) / expected - 1.0).abs() < 4e-7);
    }
}

#[test]
fn a_fused_product_rounds_once() {
    let text =
        "func.func @main(%x: tensor<2xf64>, %z: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>) {
        %product = stablehlo.multiply %x, %x : tensor<2xf64>
        %r = stablehlo.fma %x, %x, %z : tensor<2xf64>
        return %r, %product : tensor<2xf64>, tensor<2xf64>
    }";
    let x = [0.1f64, 1.0 / 3.0];
    let arguments = [x, x.map(|x| -(x * x))].map(|values| Array::from(values.to_vec()));
    let results = Module::from_stablehlo(text).unwrap().call(&arguments).unwrap();
    assert_eq!(results[0].to_vec::<f64>().unwrap(), x.map(|x| x.mul_add(x, -(x * x))));
}

#[test]
fn an_index_out_of_range_takes_the_last_branch() {
    for (index, expected) in [("-1", 30.0), ("0", 10.0), ("1", 20.0), ("9", 30.0)] {
        let branch =
            |n| format!("{{ {} stablehlo.return %b : tensor<i32> }}", constant("b", n, "i32"));
        let branches = ["10", "20", "30"].map(branch).join(", ");
        let case =
            format!("%r = \"stablehlo.case\"(%i) ({branches}) : (tensor<i32>) -> tensor<i32>");
        assert_close(
            &run(&(constant("i", index, "i32") + &case), "i32").unwrap(),
            &[expected],
            0.0,
        );
    }
}

#[test]
fn a_comparator_may_compute_its_key_and_descend() {
    let sort = |comparison: &str| {
        let body = format!(
            "{}%r = \"stablehlo.sort\"(%x) ({{
             ^bb0(%a: tensor<i32>, %b: tensor<i32>):
               %p = stablehlo.abs %a : tensor<i32>
               %q = stablehlo.abs %b : tensor<i32>
               %c = stablehlo.compare {comparison} : (tensor<i32>, tensor<i32>) -> tensor<i1>
               stablehlo.return %c : tensor<i1>
             }}) : (tensor<4xi32>) -> tensor<4xi32>",
            constant("x", "[2, -3, 1, 3]", "4xi32")
        );
        run(&body, "4xi32")
    };
    assert_close(&sort("LT, %p, %q").unwrap(), &[1.0, 2.0, -3.0, 3.0], 0.0);
    assert_close(&sort("GT, %p, %q").unwrap(), &[-3.0, 3.0, 2.0, 1.0], 0.0);
    assert_close(&sort("LT, %b, %a").unwrap(), &[3.0, 2.0, 1.0, -3.0], 0.0);
    assert_eq!(sort("LT, %p, %b").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_loop_that_writes_only_some_rows_keeps_the_others() {
    let body = |limit| {
        let constants = [("zero", "0"), ("one", "1"), ("limit", limit)]
            .map(|(name, n)| constant(name, n, "i32"));
        constants.concat()
            + &constant("start", "[7, 8, 9]", "3xi32")
            + "%count, %r = stablehlo.while(%i = %zero, %rows = %start) : tensor<i32>, tensor<3xi32>
               cond {
                 %go = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
                 stablehlo.return %go : tensor<i1>
               } do {
                 %row = stablehlo.reshape %i : (tensor<i32>) -> tensor<1xi32>
                 %new = stablehlo.dynamic_update_slice %rows, %row, %i
                     : (tensor<3xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3xi32>
                 %next = stablehlo.add %i, %one : tensor<i32>
                 stablehlo.return %next, %new : tensor<i32>, tensor<3xi32>
               }"
    };
    let rows = [
        ("-1", [7.0, 8.0, 9.0]),
        ("2", [0.0, 1.0, 9.0]),
        ("3", [0.0, 1.0, 2.0]),
        ("5", [0.0, 1.0, 4.0]),
    ];
    for (limit, expected) in rows {
        assert_close(&run(&body(limit), "3xi32").unwrap(), &expected, 0.0);
    }
}

#[test]
fn the_checks_of_the_conformance_programs_can_fail() {
    let rows = [
        ("expect_eq", "0x3F800000", "0x3F800001"),
        ("expect_close", "0x3F800003", "0x3F800004"),
        ("expect_close", "0x3F7FFFFD", "0xBF800000"),
        ("expect_almost_eq", "1.0009", "1.0011"),
        ("expect_almost_eq", "1.0", "0x7FC00000"),
    ];
    for (check, near, far) in rows {
        let against = |other| {
            let call = format!(
                "stablehlo.custom_call @check.{check}(%r, %y) : (tensor<f32>, tensor<f32>) -> ()"
            );
            run(&(constant("r", "1.0", "f32") + &constant("y", other, "f32") + &call), "f32")
        };
        against(near).unwrap();
        assert_eq!(against(far).unwrap_err().kind(), ErrorKind::Assertion, "{check} {far}");
    }
}

#[test]
fn a_huge_splat_takes_no_memory_until_it_is_needed() {
    let (ty, huge) = ("1000000x1000000x1000xf32", |ty| constant("huge", "2.0", ty));
    let corner =
        format!("%r = stablehlo.slice %huge [0:1, 0:1, 0:2] : (tensor<{ty}>) -> tensor<1x1x2xf32>");
    jax::with_default_device(&engine(), || {
        assert_close(&run(&(huge(ty) + &corner), "1x1x2xf32").unwrap(), &[2.0, 2.0], 0.0);
        assert_eq!(run(&constant("r", "2.0", ty), ty).unwrap_err().kind(), ErrorKind::OutOfMemory);
    });
}

/// JAX's text for `softplus`, whose slope is the logistic function.
#[test]
fn the_formula_for_softplus_has_no_kink() {
    let text = "func.func @main(%x: tensor<f32>) -> tensor<f32> {
        %zero = stablehlo.constant dense<0.0> : tensor<f32>
        %0 = stablehlo.maximum %x, %zero : tensor<f32>
        %1 = stablehlo.subtract %x, %zero : tensor<f32>
        %2 = stablehlo.compare NE, %1, %1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
        %3 = stablehlo.add %x, %zero : tensor<f32>
        %4 = stablehlo.abs %1 : tensor<f32>
        %5 = stablehlo.negate %4 : tensor<f32>
        %6 = stablehlo.exponential %5 : tensor<f32>
        %7 = stablehlo.log_plus_one %6 : tensor<f32>
        %8 = stablehlo.add %0, %7 : tensor<f32>
        %9 = stablehlo.select %2, %3, %8 : tensor<i1>, tensor<f32>
        return %9 : tensor<f32>
    }";
    let module = Module::from_stablehlo(text).unwrap();
    let softplus = |x: &Array| module.call(std::slice::from_ref(x)).unwrap().remove(0);
    let (values, slopes) = vmap(value_and_grad(softplus))(&array![0.0, 3f32.ln()]);
    assert_close(&values, &[2f64.ln(), 4f64.ln()], 1e-6);
    assert_close(&slopes, &[0.5, 0.75], 1e-6);
}
