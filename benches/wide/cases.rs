//! A case is a function, a way of calling it, a dtype and a size.

use jax::prelude::*;

use crate::functions::{FUNCTIONS, in_ndarray};
use crate::host::{Call, TASKS};
use crate::inputs::Input;

const SIZES: [(&str, usize); 3] = [("small", 10), ("medium", 10_000), ("large", 10_000_000)];
/// The length of the axis that `vmap` maps over.
const BATCH: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Way {
    Eager,
    Jit,
    /// The gradient of the sum of squares, compiled.
    Grad,
    /// Mapped over a first axis, compiled.
    Vmap,
    /// Exported as StableHLO text, and loaded again.
    Module,
    Ndarray,
}

const WAYS: [Way; 5] = [Way::Eager, Way::Jit, Way::Grad, Way::Vmap, Way::Module];

#[derive(Clone, Copy)]
enum Subject {
    Function(usize, Way),
    Task(usize),
}

pub struct Case {
    /// `family/name/way/dtype/size`.
    pub name: String,
    pub dtype: DType,
    pub inputs: Vec<Input>,
    /// The default cases take each function at each size, with the ways and dtypes in rotation.
    pub is_default: bool,
    subject: Subject,
}

#[jit]
fn compiled(function: usize, way: Way, inputs: &[Array]) -> Array {
    let apply = FUNCTIONS[function].apply;
    let loss = |first: &Array| {
        let arguments = [std::slice::from_ref(first), &inputs[1..]].concat();
        jnp::square(apply(&arguments)).sum(..)
    };
    match way {
        Way::Grad => grad(loss)(&inputs[0]),
        Way::Vmap => vmap(apply)(&inputs.to_vec()),
        _ => apply(inputs),
    }
}

impl Case {
    fn new(subject: Subject, dtype: DType, size: usize, is_default: bool) -> Self {
        let (name, inputs, way) = match subject {
            Subject::Function(index, way) => (FUNCTIONS[index].name, FUNCTIONS[index].inputs, way),
            Subject::Task(index) => (TASKS[index].name, TASKS[index].inputs, Way::Eager),
        };
        let (size, elements) = SIZES[size];
        let batched =
            |input: Input| Input { shape: [&[BATCH], &input.shape[..]].concat(), ..input };
        let inputs = match way {
            Way::Vmap => inputs((elements / BATCH).max(10)).into_iter().map(batched).collect(),
            _ => inputs(elements),
        };
        let name = format!("{name}/{way:?}/{dtype:?}/{size}").to_lowercase();
        Self { name, dtype, inputs, is_default, subject }
    }

    pub fn prepare(&self) -> crate::Result<Call> {
        let drawn =
            self.inputs.iter().enumerate().map(|(seed, input)| input.draw(seed, self.dtype));
        let mut inputs: Vec<_> = drawn.collect();
        let (index, way) = match self.subject {
            Subject::Function(index, way) => (index, way),
            Subject::Task(index) => return (TASKS[index].prepare)(inputs.remove(0)),
        };
        let function = &FUNCTIONS[index];
        Ok(match way {
            Way::Eager => Box::new(move || Ok((function.apply)(&inputs))),
            Way::Jit | Way::Grad | Way::Vmap => Box::new(move || Ok(compiled(index, way, &inputs))),
            Way::Module => {
                let text = jax::export(function.apply, &inputs[..])?.to_stablehlo()?;
                let module = jax::Module::from_stablehlo(&text)?;
                Box::new(move || Ok(module.call(&inputs)?.remove(0)))
            }
            Way::Ndarray => {
                let apply = in_ndarray(function.name).ok_or("ndarray lacks this function")?;
                let matrix = |x: &Array| Ok(x.to_ndarray::<f32>()?.into_dimensionality()?);
                let matrices = inputs.iter().map(matrix).collect::<crate::Result<Vec<_>>>()?;
                // Converted once, so that it is checked but not timed.
                let result = Array::from(apply(&matrices));
                Box::new(move || {
                    std::hint::black_box(apply(&matrices));
                    Ok(result.clone())
                })
            }
        })
    }
}

pub fn all() -> Vec<Case> {
    let mut cases = Vec::new();
    for (index, function) in FUNCTIONS.iter().enumerate() {
        let domain = function.domain;
        let variants: Vec<_> = (domain.dtypes.iter())
            .flat_map(|&dtype| WAYS.map(|way| (way, dtype)))
            .filter(|&(way, dtype)| way != Way::Grad || domain.has_gradient && dtype.is_float())
            .collect();
        let has_rival = in_ndarray(function.name).is_some();
        for size in 0..SIZES.len() {
            // A large prime shares no factor with the number of variants.
            let chosen = (index * 101 + size * 37) % variants.len();
            for (variant, &(way, dtype)) in variants.iter().enumerate() {
                let is_rivalled = has_rival && (way, dtype) == (Way::Eager, DType::F32);
                let is_default = variant == chosen || is_rivalled;
                cases.push(Case::new(Subject::Function(index, way), dtype, size, is_default));
                if is_rivalled {
                    cases.push(Case::new(
                        Subject::Function(index, Way::Ndarray),
                        dtype,
                        size,
                        true,
                    ));
                }
            }
        }
    }
    for index in 0..TASKS.len() {
        let case = |size| Case::new(Subject::Task(index), DType::F32, size, true);
        cases.extend((0..SIZES.len()).map(case));
    }
    cases
}
