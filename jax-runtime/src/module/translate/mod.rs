//! Traces parsed operations into a graph, through the primitives and the library built on them.
//!
//! Calls are inlined. No array here is weak. The results of every operation are checked against the
//! types that the text declares, and an error gets the position of the innermost operation.
//!
//! The library panics on operands that do not fit, and a program may be built to abort on a panic.
//! So a rule checks all that the functions which it calls require, or else uses [`emit`].

mod checks;
mod combiner;
mod control;
mod derivatives;
mod elementwise;
mod expansions;
mod generators;
mod indexing;
mod lanes;
mod lapack;
mod layout;
mod matching;
mod products;
mod random;
mod reduction;
mod scan;
mod sort;
mod windows;

use rustc_hash::FxHashMap;

use self::combiner::Combiner;
use super::limits::{MAX_AXES, MAX_WINDOWED_AXES, check_room};
use super::syntax::{
    Attribute, Block, Dense, Function, Operation, Program, Slot, excerpt, located,
};
use crate::array::Spec;
use crate::backend::HostBuffer;
use crate::backend::stablehlo::{CUSTOM_JVP, CUSTOM_TRANSPOSE, PREFIX, named_primitive};
use crate::config::NARROW_X64;
use crate::dtype::Scalar;
use crate::error::{Location, Result, catch, ensure, error, on_behalf_of};
use crate::ir::{Constant, Op};
use crate::passes::remove_dead_code;
use crate::shape::joined;
use crate::trace::{self, Closed, Region};
use crate::{Array, ArrayType, Error, lax};

pub(super) fn translate(program: &Program, text: &str, location: Location) -> Result<Closed> {
    let mut translator = Translator {
        program,
        constants: FxHashMap::default(),
        functions: FxHashMap::default(),
        current: None,
    };
    let main = || translator.traced_function(program.entry);
    let traced = NARROW_X64.with(false, || on_behalf_of(Some(location), || catch(main)));
    // The tests know a check that some rule lacks by the kind of this error.
    let unchecked = |error: Error| Err(error!(Compile, "{}", error.message()));
    traced.unwrap_or_else(unchecked).map_err(|error| match translator.current {
        Some(op) => located(error.context(excerpt(op.name)), text, op.offset),
        None => located(error, text, 0),
    })
}

struct Translator<'a> {
    program: &'a Program<'a>,
    /// The large constants by their offsets, so that the calls of a function share them.
    constants: FxHashMap<usize, Array>,
    /// The functions that stay graphs of their own, which are traced once.
    functions: FxHashMap<&'a str, Closed>,
    current: Option<&'a Operation<'a>>,
}

/// One call of a function.
struct Frame<'a> {
    types: &'a [ArrayType],
    uses: &'a [usize],
    values: FxHashMap<Slot, Binding>,
}

/// What a name stands for. All but an array are made anew at each use, so that a loop's body shows
/// its constants wherever the text defines them.
#[derive(Clone)]
enum Binding {
    Array(Array),
    Splat(Scalar),
    Nullary(Op),
}

impl Frame<'_> {
    fn get(&self, slots: &[Slot]) -> Result<Vec<Array>> {
        let array = |slot: &Slot| match &self.values[slot] {
            Binding::Array(array) => Ok(array.clone()),
            Binding::Splat(scalar) => Ok(splat(*scalar, &self.types[*slot].shape)),
            Binding::Nullary(op) => emit(op.clone(), &[]),
        };
        slots.iter().map(array).collect()
    }

    /// Whether the operand of `op` is a product that comes just before it and has no other use.
    fn is_only_user(&self, op: &Operation, earlier: &[Operation]) -> bool {
        let is_source =
            |last: &Operation| last.name == "stablehlo.dot_general" && last.results == op.operands;
        earlier.last().is_some_and(is_source) && matches!(op.operands[..], [x] if self.uses[x] == 1)
    }

    fn set(&mut self, role: &str, slots: &[Slot], arrays: Vec<Array>) -> Result<()> {
        let declared = || slots.iter().map(|&slot| &self.types[slot]);
        ensure!(
            declared().eq(arrays.iter().map(Array::ty)),
            "the {role} are declared as ({}) but are ({})",
            joined(declared(), ", "),
            joined(arrays.iter().map(Array::ty), ", ")
        );
        let bindings = arrays.into_iter().map(|array| Binding::Array(array.with_weakness(false)));
        self.values.extend(slots.iter().copied().zip(bindings));
        Ok(())
    }
}

/// An operation that is ready for its rule.
struct Step<'a> {
    op: &'a Operation<'a>,
    x: &'a [Array],
    results: &'a [ArrayType],
    combiners: &'a [Combiner],
}

impl<'a> Step<'a> {
    fn operands<const N: usize>(&self) -> Result<&'a [Array; N]> {
        self.x.try_into().map_err(|_| error!(Type, "there must be {N} operands"))
    }

    fn result(&self) -> Result<&'a ArrayType> {
        self.results.first().ok_or_else(|| error!(Type, "there must be a result"))
    }

    fn combiners<const N: usize>(&self) -> Result<&'a [Combiner; N]> {
        self.combiners.try_into().map_err(|_| error!(Type, "there must be {N} regions"))
    }
}

/// Applies a primitive, which checks its operands.
fn emit(op: Op, operands: &[&Array]) -> Result<Array> {
    let result = trace::emit(op, operands)?.remove(0);
    check_room(result.shape(), MAX_AXES).map(|()| result)
}

fn emit_many(op: Op, operands: &[Array]) -> Result<Vec<Array>> {
    Ok(trace::emit(op, &Vec::from_iter(operands))?.into_vec())
}

fn reshape(x: &Array, shape: &[usize]) -> Result<Array> {
    if x.shape() == shape { Ok(x.clone()) } else { emit(Op::Reshape(shape.into()), &[x]) }
}

fn splat(scalar: Scalar, shape: &[usize]) -> Array {
    lax::broadcast_in_dim(Array::from_scalar(scalar, false), shape, &[])
}

fn zeros(ty: &ArrayType) -> Array {
    splat(Scalar::from_integer(ty.dtype, 0), &ty.shape)
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    error!(Unsupported, "{what} is not supported")
}

impl<'a> Translator<'a> {
    fn traced_function(&mut self, name: &str) -> Result<Closed> {
        let Function { body, types, uses } = &self.program.functions[name];
        let mut frame = Frame { types, uses, values: FxHashMap::default() };
        self.traced(&mut frame, body, &body.parameters, &body.results)
    }

    /// Records a block as a graph from some of its parameters to some of its results.
    fn traced(
        &mut self,
        frame: &mut Frame<'a>,
        block: &'a Block<'a>,
        inputs: &[Slot],
        outputs: &[Slot],
    ) -> Result<Closed> {
        let mut region = Region::open();
        let input = |&slot: &Slot| region.input(&Spec::new(frame.types[slot].clone(), false));
        let arguments = inputs.iter().map(input).collect();
        frame.set("parameters", inputs, arguments)?;
        self.block(frame, block)?;
        let outputs = frame.get(outputs)?;
        region
            .close(&outputs)
            .map(|closed| Closed { graph: remove_dead_code(&closed.graph), ..closed })
    }

    fn call(&mut self, op: &Operation, arguments: Vec<Array>) -> Result<Vec<Array>> {
        let name = op.named_function()?;
        let Function { body, types, uses } = &self.program.functions[name];
        let mut frame = Frame { types, uses, values: FxHashMap::default() };
        frame.set("function's parameters", &body.parameters, arguments)?;
        self.block(&mut frame, body)?;
        frame.get(&body.results)
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a Block<'a>) -> Result<()> {
        let outer = self.current;
        for (position, op) in block.operations.iter().enumerate() {
            self.current = Some(op);
            if let [slot] = op.results[..]
                && let Some(binding) = self.constant(op, &frame.types[slot])?
            {
                frame.values.insert(slot, binding);
                continue;
            }
            let results = match op.name {
                "func.call" => self.call(op, frame.get(&op.operands)?),
                "stablehlo.transpose" if frame.is_only_user(op, &block.operations[..position]) => {
                    products::transpose(op, &frame.get(&op.operands)?[0])
                }
                "stablehlo.while" => self.while_loop(frame, op),
                "stablehlo.case" | "stablehlo.if" => self.branch(frame, op),
                _ => self.operation(frame, op),
            };
            frame.set("results", &op.results, results?)?;
        }
        self.current = outer;
        Ok(())
    }

    fn constant(&mut self, op: &Operation, ty: &ArrayType) -> Result<Option<Binding>> {
        if op.name == "stablehlo.iota" && !ty.dtype.is_complex() {
            let iota = Op::Iota { ty: ty.clone(), axis: op.natural("iota_dimension")? };
            return iota.infer(&[]).map(|_| Some(Binding::Nullary(iota)));
        }
        let ("stablehlo.constant" | "chlo.constant") = op.name else { return Ok(None) };
        Ok(Some(match op.find("value") {
            Some(Attribute::Dense(dense)) if dense.ty() == ty => match &**dense {
                Dense::Splat(scalar, _) => Binding::Splat(*scalar),
                Dense::Elements(constant) if ty.bytes() <= Constant::EMBEDDED_BYTES => {
                    Binding::Nullary(Op::Constant(constant.clone()))
                }
                Dense::Elements(_) if let Some(known) = self.constants.get(&op.offset) => {
                    Binding::Array(known.clone())
                }
                Dense::Elements(constant) => {
                    let array =
                        Array::from_host(ty.clone(), HostBuffer::copy_of(&constant.bytes)?)?;
                    self.constants.insert(op.offset, array.clone());
                    Binding::Array(array)
                }
            },
            _ => return Err(error!(Type, "`value` must be a literal of {ty}")),
        }))
    }

    fn operation(&mut self, frame: &mut Frame<'a>, op: &'a Operation<'a>) -> Result<Vec<Array>> {
        let mut combiners = Vec::new();
        for region in &op.regions {
            combiners.push(Combiner(self.traced(
                frame,
                region,
                &region.parameters,
                &region.results,
            )?));
        }
        if let ("stablehlo.custom_call", Some(name)) = (op.name, op.callee()) {
            combiners.push(Combiner(self.traced_function(name)?));
        }
        let x = frame.get(&op.operands)?;
        let results: Vec<_> = op.results.iter().map(|&slot| frame.types[slot].clone()).collect();
        let step = Step { op, x: &x, results: &results, combiners: &combiners };
        match op.name {
            "stablehlo.composite" => match op.word("name")?.strip_prefix(PREFIX) {
                Some(CUSTOM_JVP) => self.custom_jvp(op, &x),
                Some(CUSTOM_TRANSPOSE) => self.custom_transpose(op, &x),
                _ => composite(&step)?.map_or_else(|| self.call(op, x.clone()), Ok),
            },
            "stablehlo.custom_call" => custom_call(&step),
            name => rule(name, &step)?.ok_or_else(|| unsupported("the operation")),
        }
    }
}

/// The results of an operation that is neither control flow nor a call, if it is known.
fn rule(name: &str, step: &Step) -> Result<Option<Vec<Array>>> {
    if ["gather", "scatter", "top_k", "window"].iter().any(|kind| name.ends_with(kind)) {
        step.x.iter().try_for_each(|x| check_room(x.shape(), MAX_WINDOWED_AXES))?;
    }
    let one = |result: Result<Array>| result.map(|result| vec![result]);
    let results = match name {
        "sdy.sharding_constraint" | "sdy.reshard" => Ok(step.x.to_vec()),
        "stablehlo.optimization_barrier" => emit_many(Op::Barrier, step.x),
        "stablehlo.dynamic_slice" => one(indexing::dynamic_slice(step)),
        "stablehlo.dynamic_update_slice" => one(indexing::dynamic_update_slice(step)),
        "stablehlo.gather" => one(indexing::gather(step)),
        "stablehlo.scatter" => indexing::scatter(step),
        "stablehlo.map" => step.combiners::<1>()?[0].map(step.x),
        "stablehlo.reduce" => reduction::reduce(step),
        "stablehlo.reduce_window" => windows::reduce_window(step),
        "stablehlo.select_and_scatter" => one(windows::select_and_scatter(step)),
        "stablehlo.sort" => sort::sort(step),
        "chlo.top_k" => sort::top_k(step),
        "stablehlo.dot" => one(products::dot(step)),
        "stablehlo.dot_general" => one(products::dot_general(step)),
        "stablehlo.convolution" => one(products::convolution(step)),
        "stablehlo.fft" => one(products::fft(step)),
        "stablehlo.cholesky" => one(lapack::cholesky(step)),
        "stablehlo.triangular_solve" => one(lapack::triangular_solve(step)),
        "stablehlo.rng_bit_generator" => generators::bit_generator(step),
        _ if let Some(result) = layout::rule(name, step)? => Ok(vec![result]),
        _ => return Ok(elementwise::rule(name, step)?.map(|result| vec![result])),
    };
    results.map(Some)
}

/// The results of a composite whose name is known. Any other is a call of its decomposition.
fn composite(step: &Step) -> Result<Option<Vec<Array>>> {
    let name = step.op.word("name")?;
    if name.starts_with("chlo.") {
        return rule(name, step);
    }
    let (Ok(parameters), Ok(result)) = (step.op.dims("parameters"), step.result()) else {
        return Ok(None);
    };
    named_primitive(name, &parameters, result.dtype).map(|op| emit_many(op, step.x)).transpose()
}

fn custom_call(step: &Step) -> Result<Vec<Array>> {
    let target = step.op.word("call_target_name")?;
    let known = |name| rule(name, step);
    let results = match target {
        // These say where an array is kept, which changes no value.
        "Sharding" | "LayoutConstraint" | "annotate_device_placement" => Ok(Some(step.x.to_vec())),
        "cpu_lgamma_ffi" => known("chlo.lgamma"),
        "cpu_digamma_ffi" => known("chlo.digamma"),
        "mhlo.erf" => known("chlo.erf"),
        "mhlo.tan" => known("chlo.tan"),
        "mhlo.topk" => known("chlo.top_k"),
        "ApproxTopK" => sort::approximate_top_k(step).map(Some),
        _ if let Some(name) = target.strip_prefix("check.") => checks::rule(name, step),
        _ => lapack::rule(target, step),
    };
    results?.ok_or_else(|| unsupported(format_args!("the target @{}", excerpt(target))))
}
