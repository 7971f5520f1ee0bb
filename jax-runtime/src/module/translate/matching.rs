//! Recognises the forms that JAX gives to what are primitives here.
//!
//! A form is recognised by what it computes, never by a name, so a near miss keeps its own meaning.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Array;
use crate::dtype::{Number, Scalar};
use crate::error::Result;
use crate::ir::{Builder, Graph, Op, Term, Value, ValueMap, Values};
use crate::trace;

/// Equal for two values only if the same operations compute them from the same inputs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Expression {
    Input(usize),
    Result { equation: usize, position: usize },
}

/// Gives each distinct equation a number, across any number of graphs.
#[derive(Default)]
pub(super) struct Numbering {
    equations: FxHashMap<(Op, Vec<Expression>), usize>,
    /// Otherwise a broadcast that NumPy's rules would imply counts for nothing, which is right for
    /// comparing with an elementwise form.
    is_exact: bool,
}

impl Numbering {
    pub fn exact() -> Self {
        Self { is_exact: true, ..Self::default() }
    }

    /// The outputs of `graph`, whose input `i` is called `input(i)`.
    pub fn outputs(&mut self, graph: &Graph, input: impl Fn(usize) -> usize) -> Vec<Expression> {
        let mut known = ValueMap::new(graph);
        known.set_all(graph.inputs(), (0..).map(|i| Expression::Input(input(i))));
        for equation in graph.equations() {
            let operands = known.get_all(&equation.inputs).into_vec();
            let operand = || graph.ty(equation.inputs[0]);
            let is_implied = match &equation.op {
                Op::Broadcast { shape, .. } => {
                    operand().size() == 1 || operand().ndim() == shape.len()
                }
                Op::Reshape(_) => operand().size() == 1,
                _ => false,
            };
            if is_implied && !self.is_exact {
                known.set_all(&equation.outputs, operands);
                continue;
            }
            let next = self.equations.len();
            let number = *self.equations.entry((equation.op.clone(), operands)).or_insert(next);
            let results = (0..).map(|position| Expression::Result { equation: number, position });
            known.set_all(&equation.outputs, results);
        }
        known.get_all(graph.outputs()).into_vec()
    }
}

/// Whether two graphs compute the same expressions.
pub(super) fn are_alike(graph: &Graph, template: &Graph) -> bool {
    let mut numbering = Numbering::default();
    !graph.has_effects() && numbering.outputs(graph, |i| i) == numbering.outputs(template, |i| i)
}

/// The value from which the elementwise `formula` computes `result`, if there is one. A use of it
/// may be behind `stop_gradient`.
pub(super) fn argument_of(b: &Builder, result: Value, formula: fn(Term) -> Term) -> Option<Value> {
    let mut template = Builder::new(b.location);
    let input = template.input(b.ty(result).clone());
    let output = template.formula(|terms| formula(terms.of(input)).value);
    let (mut pending, mut seen, mut argument) =
        (vec![(output, result)], FxHashSet::default(), None);
    while let Some((wanted, own)) = pending.pop() {
        let equation = b.definition(own);
        if let Some(stop) = equation.filter(|own| own.op == Op::StopGradient && wanted == input) {
            pending.push((wanted, stop.inputs[0]));
        } else if wanted == input {
            (*argument.get_or_insert(own) == own).then_some(())?;
        } else if let Some(constant) = template.splat_of(wanted) {
            (b.splat_of(own) == Some(constant)).then_some(())?;
        } else if seen.insert((wanted, own)) {
            let (wanted, own) = (template.definition(wanted)?, equation?);
            (wanted.op == own.op).then_some(())?;
            pending.extend(wanted.inputs.iter().copied().zip(own.inputs.iter().copied()));
        }
    }
    argument
}

/// Looks at how arrays of the open trace were made.
pub(super) fn inspect<T>(
    arrays: &[&Array],
    look: impl FnOnce(&Builder, &[Value]) -> T,
) -> Result<T> {
    let mut found = None;
    trace::record(arrays.iter().copied(), |b, values| {
        found = Some(look(b, values));
        Ok(Values::new())
    })?;
    Ok(found.expect("recording calls its closure"))
}

/// The operands of `value`, if `op` computes it.
pub(super) fn operands_of<const N: usize>(
    b: &Builder,
    value: Value,
    op: &Op,
) -> Option<[Value; N]> {
    b.definition(value).filter(|equation| equation.op == *op)?.inputs[..].try_into().ok()
}

pub(super) fn integer(scalar: Scalar) -> Option<i128> {
    match scalar.number() {
        Number::Integer(integer) if scalar.dtype().is_integer() => Some(integer),
        _ => None,
    }
}
