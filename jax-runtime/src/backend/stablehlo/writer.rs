//! The text under construction: names, operations, regions and whole graphs.

use std::fmt::{self, Display, Write};
use std::iter;

use super::composite::Composites;
use super::sharding::Meshes;
use super::syntax::{self, Type, list};
use super::{Hardware, Target};
use crate::ArrayType;
use crate::dtype::Scalar;
use crate::error::{Location, Result, caller, error};
use crate::ir::{Builder, Graph, Value, ValueMap};

/// How deep loops and branches may nest. MLIR's parser and XLA's passes recurse on each level.
const MAX_NESTING: usize = 256;
/// The most that all of a program's values may add up to. XLA's memory planner aborts if its
/// 64-bit offsets overflow.
const MAX_TOTAL_BYTES: u64 = 1 << 60;

/// A value in the text. Names are unique in the module, so a region can use any outer value.
#[derive(Clone)]
pub(super) struct Operand {
    name: usize,
    ty: Type,
    /// Whether it is computed from constants alone, so that a compiler may fold it.
    pub is_constant: bool,
}

pub(super) type Operands = Vec<Operand>;

impl Operand {
    pub fn ty(&self) -> &ArrayType {
        match &self.ty {
            Type::Tensor(ty) => ty,
            Type::Token => unreachable!("no primitive is given the token"),
        }
    }

    fn declaration(&self) -> String {
        format!("{self}: {}", self.ty)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.name)
    }
}

pub(super) fn array_types(operands: &[Operand]) -> Vec<ArrayType> {
    operands.iter().map(|operand| operand.ty().clone()).collect()
}

pub(super) fn tensors(types: &[ArrayType]) -> Vec<Type> {
    types.iter().cloned().map(Type::Tensor).collect()
}

fn with_attributes(declaration: String, attributes: impl IntoIterator<Item = String>) -> String {
    match list(attributes) {
        attributes if attributes.is_empty() => declaration,
        attributes => format!("{declaration} {{{attributes}}}"),
    }
}

pub(super) struct Writer<'a> {
    pub target: &'a mut dyn Target,
    /// What the latest effect returned, in a graph that has effects.
    pub token: Option<Operand>,
    pub meshes: Meshes,
    /// `None` unless composites are being written.
    pub composites: Option<Composites>,
    text: String,
    names: usize,
    total_bytes: u64,
    depth: usize,
    pub location: Location,
}

impl<'a> Writer<'a> {
    pub fn module(graph: &Graph, donatable: &[bool], target: &'a mut dyn Target) -> Result<String> {
        let text = "module {\n".into();
        let mut w = Self {
            composites: target.is_stored().then(Composites::default),
            target,
            token: None,
            meshes: Meshes::default(),
            text,
            names: 0,
            total_bytes: 0,
            depth: 1,
            location: caller(),
        };
        let inputs = w.declare(&tensors(&graph.input_types()));
        let (partitioning, meshes) = (w.target.partitioning(), &mut w.meshes);
        let parameters = list(inputs.iter().enumerate().map(|(index, input)| {
            let donor =
                (donatable.get(index) == Some(&true)).then(|| "jax.buffer_donor = true".into());
            let layout = partitioning.map(|all| meshes.attribute(&all.inputs[index]));
            with_attributes(input.declaration(), donor.into_iter().chain(layout))
        }));
        let results = list(tensors(&graph.output_types()).iter().enumerate().map(|(index, ty)| {
            let layout = partitioning.and_then(|all| all.outputs[index].as_ref());
            with_attributes(ty.to_string(), layout.map(|layout| meshes.attribute(layout)))
        }));
        w.line(format_args!("func.func public @main({parameters}) -> ({results}) {{\n"));
        w.depth += 1;
        if graph.has_effects() {
            let token = w.begin("stablehlo.after_all", &[], &[Type::Token]);
            w.end(&[], "", &token);
            w.token = token.into_iter().next();
        }
        let outputs = w.graph(graph, &inputs)?;
        w.emit("func.return", &outputs, "", &[]);
        w.text += "  }\n";
        w.composite_functions()?;
        Ok(w.text + &w.meshes.declarations() + "}\n")
    }

    /// Writes a private function, after `main`.
    pub fn function(
        &mut self,
        name: &str,
        parameters: &[ArrayType],
        results: &[ArrayType],
        body: impl FnOnce(&mut Self, &[Operand]) -> Result<Operands>,
    ) -> Result<()> {
        let inputs = self.declare(&tensors(parameters));
        let (parameters, results) =
            (list(inputs.iter().map(Operand::declaration)), list(tensors(results)));
        self.append(format_args!("  func.func private @{name}({parameters}) -> ({results}) {{\n"));
        let outputs = body(self, &inputs)?;
        self.emit("func.return", &outputs, "", &[]);
        self.text += "  }\n";
        Ok(())
    }

    pub fn is_for_accelerator(&self) -> bool {
        matches!(self.target.hardware(), Hardware::Accelerator { .. })
    }

    /// Writes the equations of `graph` applied to `arguments`, and returns its outputs.
    pub fn graph(&mut self, graph: &Graph, arguments: &[Operand]) -> Result<Operands> {
        let outer = self.location;
        let mut known = ValueMap::new(graph);
        known.set_all(graph.inputs(), arguments.iter().cloned());
        for equation in graph.equations() {
            self.location = equation.location;
            let operands = known.get_all(&equation.inputs);
            let types = graph.types(&equation.outputs);
            let results = self
                .count_bytes(&types)
                .and_then(|()| self.equation(&equation.op, &operands, &types));
            let is_constant = operands.iter().all(|operand| operand.is_constant);
            let results = results.map_err(|e| e.at(equation.location))?.into_iter();
            known.set_all(&equation.outputs, results.map(|x| Operand { is_constant, ..x }));
        }
        self.location = outer;
        Ok(known.get_all(graph.outputs()).into_vec())
    }

    fn count_bytes(&mut self, types: &[ArrayType]) -> Result<()> {
        for ty in types {
            self.total_bytes += ty.bytes() as u64;
            if self.total_bytes > MAX_TOTAL_BYTES {
                return Err(error!(OutOfMemory, "no device can hold this many arrays like {ty}"));
            }
        }
        Ok(())
    }

    /// Writes what `build` makes of the operands out of other primitives.
    pub fn compose(
        &mut self,
        operands: &[Operand],
        build: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
    ) -> Result<Operands> {
        let mut builder = Builder::new(self.location);
        let inputs = builder.inputs(&array_types(operands));
        let outputs = build(&mut builder, &inputs);
        self.graph(&builder.finish(outputs), operands)
    }

    pub fn constant(&mut self, literal: &str, ty: &ArrayType) -> Operand {
        let value = format!("value = dense<{literal}> : {}", Type::Tensor(ty.clone()));
        self.emit("stablehlo.constant", &[], &value, std::slice::from_ref(ty)).remove(0)
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Operand {
        self.constant(&syntax::literal(scalar), &ArrayType::scalar(scalar.dtype()))
    }

    /// Writes an operation that has no regions.
    pub fn emit(
        &mut self,
        name: &str,
        operands: &[Operand],
        attributes: &str,
        results: &[ArrayType],
    ) -> Operands {
        let results = self.begin(name, operands, &tensors(results));
        self.end(operands, attributes, &results);
        results
    }

    /// Writes an operation with one region, in which `build` maps values of the given types.
    pub fn emit_with_region(
        &mut self,
        (name, attributes): (&str, &str),
        operands: &[Operand],
        results: &[ArrayType],
        parameters: &[ArrayType],
        build: impl FnOnce(&mut Builder, &[Value]) -> Vec<Value>,
    ) -> Result<Operands> {
        let results = self.begin(name, operands, &tensors(results));
        self.region(&tensors(parameters), |w, arguments| w.compose(&arguments, build))?;
        self.end(operands, attributes, &results);
        Ok(results)
    }

    /// Starts an operation. Its regions follow, then [`Self::end`].
    pub fn begin(&mut self, name: &str, operands: &[Operand], results: &[Type]) -> Operands {
        let results = self.declare(results);
        let equals = if results.is_empty() { "" } else { " = " };
        self.line(format_args!("{}{equals}\"{name}\"({})", list(&results), list(operands)));
        results
    }

    /// Adds a region to the open operation. `body` gets its arguments and returns its results.
    pub fn region(
        &mut self,
        parameters: &[Type],
        body: impl FnOnce(&mut Self, Operands) -> Result<Operands>,
    ) -> Result<()> {
        self.region_ending("stablehlo.return", parameters, body)
    }

    /// As [`Self::region`], for an operation of another dialect.
    pub fn region_ending(
        &mut self,
        terminator: &str,
        parameters: &[Type],
        body: impl FnOnce(&mut Self, Operands) -> Result<Operands>,
    ) -> Result<()> {
        if self.depth > MAX_NESTING + 2 {
            return Err(error!(Compile, "loops and branches nest at most {MAX_NESTING} deep"));
        }
        self.text += if self.follows_region() { ", {\n" } else { " ({\n" };
        let arguments = self.declare(parameters);
        if !arguments.is_empty() {
            self.line(format_args!(
                "^bb0({}):\n",
                list(arguments.iter().map(Operand::declaration))
            ));
        }
        self.depth += 1;
        let results = body(self, arguments)?;
        self.emit(terminator, &results, "", &[]);
        self.depth -= 1;
        self.line(format_args!("}}"));
        Ok(())
    }

    /// Ends the open operation.
    pub fn end(&mut self, operands: &[Operand], attributes: &str, results: &[Operand]) {
        if self.follows_region() {
            self.text.push(')');
        }
        if !attributes.is_empty() {
            self.append(format_args!(" {{{attributes}}}"));
        }
        let [operands, results] = [operands, results].map(|all| list(all.iter().map(|x| &x.ty)));
        self.append(format_args!(" : ({operands}) -> ({results})"));
        if self.target.is_stored() {
            return self.text.push('\n');
        }
        let (file, line, column) =
            (syntax::quoted(self.location.file()), self.location.line(), self.location.column());
        self.append(format_args!(" loc({file}:{line}:{column})\n"));
    }

    fn follows_region(&self) -> bool {
        self.text.ends_with('}')
    }

    fn declare(&mut self, types: &[Type]) -> Operands {
        let first = self.names;
        self.names += types.len();
        types
            .iter()
            .zip(first..)
            .map(|(ty, name)| Operand { name, ty: ty.clone(), is_constant: false })
            .collect()
    }

    fn line(&mut self, text: fmt::Arguments<'_>) {
        self.text.extend(iter::repeat_n("  ", self.depth));
        self.append(text);
    }

    fn append(&mut self, text: fmt::Arguments<'_>) {
        self.text.write_fmt(text).expect("a string takes any text");
    }
}
