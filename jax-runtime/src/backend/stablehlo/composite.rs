//! Names the primitives that become many operations or that steer derivatives, so that stored text
//! reads back as the graph that it was.
//!
//! Each is a `stablehlo.composite`, whose decomposition is what any other consumer runs. The names
//! and the order of their parameters are a stored format: add to them, and change none.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::elementwise::BY_PARTS;
use super::syntax::list;
use super::writer::{Operand, Operands, Writer, array_types};
use crate::error::Result;
use crate::ir::{Extremum, Linalg, Op, Slide};
use crate::{ArrayType, DType};

pub(crate) const PREFIX: &str = "jax_rust.";
pub(crate) const CUSTOM_JVP: &str = "custom_jvp";
pub(crate) const CUSTOM_TRANSPOSE: &str = "custom_transpose";
/// Its value is the name of the function that holds the operation's [rule](Op::rule).
pub(crate) const RULE_ATTRIBUTE: &str = "jax_rust_rule";

fn describe(op: &Op, x: &[Operand]) -> Option<(&'static str, Vec<usize>)> {
    let is_max = |extremum| usize::from(extremum == Extremum::Max);
    let flags = |flags: &[bool]| flags.iter().map(|&flag| usize::from(flag)).collect();
    Some(match *op {
        Op::StopGradient => ("stop_gradient", vec![]),
        Op::CustomJvp(ref custom) => (CUSTOM_JVP, vec![custom.captures]),
        Op::CustomTranspose(ref custom) => {
            (CUSTOM_TRANSPOSE, vec![custom.residuals, custom.forward.is_some().into()])
        }
        Op::Unary(op) if BY_PARTS.contains(&op) && x[0].ty().dtype.is_complex() => {
            (op.name(), vec![])
        }
        Op::Threefry => ("threefry", vec![]),
        Op::Sort { axis, keys } => ("sort", vec![axis, keys]),
        Op::ArgReduce { extremum, axis, .. } => ("arg_reduce", vec![is_max(extremum), axis]),
        Op::ArgReduceWindow { extremum, ref slides } => {
            let slides = slides.iter().flat_map(|slide| [slide.size, slide.stride, slide.dilation]);
            ("arg_reduce_window", [is_max(extremum)].into_iter().chain(slides).collect())
        }
        Op::Linalg(Linalg::Cholesky) => ("cholesky", vec![]),
        Op::Linalg(Linalg::TriangularSolve { lower, unit_diagonal }) => {
            ("triangular_solve", flags(&[lower, unit_diagonal]))
        }
        Op::Linalg(Linalg::Lu) => ("lu", vec![]),
        Op::Linalg(Linalg::Solve { transposed }) => ("solve", flags(&[transposed])),
        Op::Linalg(Linalg::Qr { full }) => ("qr", flags(&[full])),
        Op::Linalg(Linalg::Eigh { vectors, .. }) => ("eigh", flags(&[vectors])),
        Op::Linalg(Linalg::Svd { vectors, full, .. }) => ("svd", flags(&[vectors, full])),
        _ => return None,
    })
}

/// The primitive that a composite stands for, given the dtype of its first result.
pub(crate) fn named_primitive(name: &str, parameters: &[usize], dtype: DType) -> Option<Op> {
    let extremum = |is_max| if is_max == 1 { Extremum::Max } else { Extremum::Min };
    Some(match (name.strip_prefix(PREFIX)?, parameters) {
        ("stop_gradient", []) => Op::StopGradient,
        ("threefry", []) => Op::Threefry,
        ("sort", &[axis, keys]) => Op::Sort { axis, keys },
        ("arg_reduce", &[is_max, axis]) => {
            Op::ArgReduce { extremum: extremum(is_max), axis, dtype }
        }
        ("arg_reduce_window", [is_max, slides @ ..]) => {
            let slide = |&[size, stride, dilation]: &[usize; 3]| Slide { size, stride, dilation };
            let slides = slides.as_chunks().0.iter().map(slide).collect();
            Op::ArgReduceWindow { extremum: extremum(*is_max), slides }
        }
        ("cholesky", []) => Op::Linalg(Linalg::Cholesky),
        ("triangular_solve", &[lower, unit]) => {
            Op::Linalg(Linalg::TriangularSolve { lower: lower == 1, unit_diagonal: unit == 1 })
        }
        ("lu", []) => Op::Linalg(Linalg::Lu),
        ("solve", &[transposed]) => Op::Linalg(Linalg::Solve { transposed: transposed == 1 }),
        ("qr", &[full]) => Op::Linalg(Linalg::Qr { full: full == 1 }),
        ("eigh", &[vectors]) => Op::Linalg(Linalg::eigh(vectors == 1)),
        ("svd", &[vectors, full]) => Op::Linalg(Linalg::svd(vectors == 1, full == 1)),
        (name, []) => Op::Unary(BY_PARTS.into_iter().find(|op| op.name() == name)?),
        _ => return None,
    })
}

/// Each composite that has been written, with its operands' types. Its position numbers its functions.
pub(super) type Composites = IndexSet<(Op, Vec<ArrayType>), FxBuildHasher>;

impl Writer<'_> {
    /// Writes `op` as a composite, if it has a name and composites are being written.
    pub(super) fn composite(
        &mut self,
        op: &Op,
        x: &[Operand],
        results: &[ArrayType],
    ) -> Option<Operands> {
        let (known, (name, parameters)) = (self.composites.as_mut()?, describe(op, x)?);
        let (number, _) = known.insert_full((op.clone(), array_types(x)));
        let rule = op.rule().map(|_| format!(", {RULE_ATTRIBUTE} = \"rule{number}\""));
        let attributes = format!(
            "name = \"{PREFIX}{name}\", composite_attributes = {{parameters = [{}]{}}}, \
             decomposition = @decomposition{number}",
            list(parameters),
            rule.unwrap_or_default()
        );
        Some(self.emit("stablehlo.composite", x, &attributes, results))
    }

    /// Writes the functions of each composite, and then those of the composites in them.
    pub(super) fn composite_functions(&mut self) -> Result<()> {
        let mut number = 0;
        while let Some((op, operands)) =
            self.composites.as_ref().and_then(|all| all.get_index(number).cloned())
        {
            let results = op.infer(&Vec::from_iter(&operands))?;
            self.function(&format!("decomposition{number}"), &operands, &results, |w, x| {
                w.decomposition(&op, x, &results)
            })?;
            if let Some(rule) = op.rule() {
                let (inputs, outputs) = (rule.input_types(), rule.output_types());
                self.function(&format!("rule{number}"), &inputs, &outputs, |w, x| {
                    w.graph(rule, x)
                })?;
            }
            number += 1;
        }
        Ok(())
    }

    fn decomposition(&mut self, op: &Op, x: &[Operand], results: &[ArrayType]) -> Result<Operands> {
        match op {
            Op::StopGradient => Ok(x.to_vec()),
            _ if let [body] = op.bodies()[..] => self.graph(body, x),
            // It has no forward form. Only a rule holds it, which no other consumer runs.
            Op::CustomTranspose(_) => {
                self.compose(&[], |b, _| results.iter().map(|ty| b.zeros(ty)).collect())
            }
            _ => {
                let composites = self.composites.take();
                let outputs = self.equation(op, x, results);
                self.composites = composites;
                outputs
            }
        }
    }
}
