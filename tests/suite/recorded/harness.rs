//! Runs a family's rows and compares them with their recording.
//!
//! XLA compiles slowly, so many rows share a program. Every failing row is reported.

use std::env;
use std::panic::{self, AssertUnwindSafe};

use jax::Complex;
use jax::config::X64;
use jax::prelude::*;
use jax_workspace::{assert_arrays_close, engine, on_each_backend};

use super::extremes;
use super::recording::{Recording, Results, Written};
use crate::soundness::message_of;
use crate::transforms::laws::reloaded;

const ROWS_PER_PROGRAM: usize = 32;
/// The same as in `scripts/record_jax.py`.
const COTANGENTS: [f32; 7] = [0.5, -1.5, 2.0, -0.75, 1.25, -3.0, 0.25];

pub type Function = fn(&[Array]) -> Vec<Array>;

/// The methods after `new` are the options that `mod.rs` lists.
#[derive(Clone, Copy)]
pub struct Row {
    inputs: &'static [&'static str],
    python: &'static str,
    function: Function,
    tolerance: Option<f64>,
    traceable: bool,
    differentiable: bool,
    jax_has_x64: bool,
    x64: bool,
}

impl Row {
    pub fn new(inputs: &'static [&'static str], python: &'static str, function: Function) -> Self {
        let (traceable, differentiable, jax_has_x64, x64) = (true, true, false, false);
        let tolerance = None;
        Self { inputs, python, function, tolerance, traceable, differentiable, jax_has_x64, x64 }
    }

    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    pub fn eager(self) -> Self {
        Self { traceable: false, ..self.no_gradient() }
    }

    pub fn no_gradient(self) -> Self {
        Self { differentiable: false, ..self }
    }

    pub fn wide(self) -> Self {
        Self { jax_has_x64: true, ..self }
    }

    pub fn x64(self) -> Self {
        Self { x64: true, ..self.wide() }
    }

    fn header(&self) -> String {
        let x64 = if self.jax_has_x64 { " x64" } else { "" };
        let value = if self.differentiable { "" } else { " value" };
        format!("row{x64}{value} ({}) {}", self.inputs.join(", "), self.python)
    }
}

/// The arrays of a row's result.
pub fn leaves(result: &impl Tree) -> Vec<Array> {
    tree::leaves(result).into_iter().cloned().collect()
}

/// A row with its recording.
struct Case<'a> {
    row: Row,
    inputs: Vec<&'a Written>,
    expected: &'a Results,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mode {
    Eager,
    /// With the gradients.
    Compiled,
    Batched,
    /// Written as StableHLO and read back, with the gradients.
    Stored,
}

/// A row's values and gradients.
type Outcome = (Vec<Array>, Vec<Array>);

/// Checks `rows` against the recording of the family that `module` ends in.
pub fn replay(module: &str, rows: &[Row]) {
    let family = module.rsplit("::").next().expect("a module has a name");
    let (recording, wanted) = (Recording::read(family), env::var("ROWS").unwrap_or_default());
    let (mut cases, mut failures) = (Vec::new(), Vec::new());
    for &row in rows.iter().filter(|row| row.python.contains(&wanted)) {
        if let Some(expected) = recording.rows.get(&row.header()) {
            let inputs = row.inputs.iter().map(|&name| &recording.inputs[name]).collect();
            cases.push(Case { row, inputs, expected });
        } else {
            failures.push(format!("{}: run `scripts/record_jax.py {family}`", row.python));
        }
    }
    jax::with_default_device(&engine(), || {
        for (turn, Case { row, inputs, .. }) in cases.iter().enumerate() {
            let inputs: Vec<_> = inputs.iter().map(|input| input.array()).collect();
            let faults = || extremes::faults(row.python, row.function, &inputs, turn);
            failures.extend(X64.with(row.x64, faults));
        }
    });
    on_each_backend(|| {
        let on_engine = jax::default_device().is_ok_and(|device| device == engine());
        for mode in [Mode::Eager, Mode::Compiled, Mode::Batched, Mode::Stored] {
            let applies = |row: &Row| match mode {
                Mode::Eager => on_engine || !row.traceable,
                Mode::Compiled => row.traceable,
                Mode::Batched => on_engine && row.traceable && !row.inputs.is_empty(),
                Mode::Stored => on_engine && row.traceable && row.differentiable,
            };
            for x64 in [false, true] {
                let chosen: Vec<_> =
                    cases.iter().filter(|case| case.row.x64 == x64 && applies(&case.row)).collect();
                for group in chosen.chunks(ROWS_PER_PROGRAM) {
                    X64.with(x64, || check(group, mode, &mut failures));
                }
            }
        }
    });
    assert!(failures.is_empty(), "{} checks failed:\n\n{}", failures.len(), failures.join("\n\n"));
}

fn check(cases: &[&Case], mode: Mode, failures: &mut Vec<String>) {
    let mut fail = |case: &Case, what: &str, message: String| {
        let device = jax::default_device().expect("there is a device");
        failures.push(format!("{} ({what}, {mode:?}, {device}): {message}", case.row.python));
    };
    match attempt(|| run(cases, mode)) {
        Ok(outcomes) => {
            for (case, (values, gradients)) in cases.iter().zip(outcomes) {
                let mut results = vec![("value", values, &case.expected.values)];
                if matches!(mode, Mode::Compiled | Mode::Stored) {
                    results.push(("gradient", gradients, &case.expected.gradients));
                }
                for (what, actual, expected) in results {
                    if let Err(message) = attempt(|| compare(&case.row, &actual, expected)) {
                        fail(case, what, message);
                    }
                }
            }
        }
        Err(message) if cases.len() == 1 => fail(cases[0], "panic", message),
        Err(_) => {
            let (first, second) = cases.split_at(cases.len() / 2);
            check(first, mode, failures);
            check(second, mode, failures);
        }
    }
}

/// The result of `body`, or the message of its panic.
fn attempt<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(body)).map_err(|payload| message_of(&*payload))
}

fn run(cases: &[&Case], mode: Mode) -> Vec<Outcome> {
    let read = if mode == Mode::Batched { Written::lanes } else { Written::array };
    let inputs: Vec<Vec<Array>> =
        cases.iter().map(|case| case.inputs.iter().copied().map(read).collect()).collect();
    let outcome = |(case, inputs): (&&Case, &Vec<Array>)| {
        let function = case.row.function;
        match mode {
            Mode::Compiled if !case.expected.gradients.is_empty() => {
                with_gradients(function, inputs)
            }
            Mode::Stored => match stored(function, inputs) {
                Some(module) if !case.expected.gradients.is_empty() => {
                    with_gradients(|inputs| module.call(inputs).unwrap(), inputs)
                }
                Some(module) => (module.call(inputs).unwrap(), vec![]),
                None => with_gradients(function, inputs),
            },
            Mode::Batched => {
                let lanes = vmap_at(inputs, |inputs| function(&inputs));
                (lanes.iter().map(|lanes| lanes.get(1)).collect(), vec![])
            }
            _ => (function(inputs), vec![]),
        }
    };
    let all = |inputs: &Vec<Vec<Array>>| cases.iter().zip(inputs).map(outcome).collect();
    if mode == Mode::Eager { all(&inputs) } else { jit(all)(&inputs) }
}

/// `None` for a function of eigenvalues, which `export` refuses.
fn stored(function: Function, inputs: &[Array]) -> Option<jax::Module> {
    match reloaded(&function, inputs) {
        Err(error) if error.message().starts_with("export: `eig`") => None,
        module => Some(module.unwrap()),
    }
}

pub fn with_gradients(function: impl Fn(&[Array]) -> Vec<Array>, inputs: &[Array]) -> Outcome {
    let is_inexact = |x: &Array| x.dtype().is_inexact();
    let varied: Vec<_> = inputs.iter().filter(|x| is_inexact(x)).cloned().collect();
    let inexact_results = |varied: &Vec<Array>| -> Vec<Array> {
        let mut varied = varied.iter();
        let pick = |x| if is_inexact(x) { varied.next().expect("it was counted") } else { x };
        let inputs: Vec<_> = inputs.iter().map(pick).cloned().collect();
        function(&inputs).into_iter().filter(is_inexact).collect()
    };
    let (results, pull_back) = vjp(inexact_results)(&varied);
    (function(inputs), pull_back(&results.iter().enumerate().map(cotangent).collect()))
}

fn cotangent((position, result): (usize, &Array)) -> Array {
    let weight = |place: usize| COTANGENTS[(place + position) % COTANGENTS.len()];
    let places = 0..result.size();
    let weights = if result.dtype().is_complex() {
        Array::from(Vec::from_iter(places.map(|k| Complex::new(weight(k), weight(k + 3)))))
    } else {
        Array::from(Vec::from_iter(places.map(weight)))
    };
    weights.reshape(result.shape()).astype(result.dtype())
}

fn compare(row: &Row, actual: &[Array], expected: &[Written]) {
    assert_eq!(actual.len(), expected.len(), "the number of arrays");
    for (actual, expected) in actual.iter().zip(expected) {
        let default = match actual.dtype().real() {
            DType::F64 => 4e-15,
            DType::F16 => 2e-3,
            DType::BF16 => 1.6e-2,
            _ => 2e-6,
        };
        assert_arrays_close(actual, &expected.array(), row.tolerance.unwrap_or(default));
    }
}
