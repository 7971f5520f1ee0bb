//! Checks that a graph is well formed, in its bodies too:
//!
//! - every value is defined once, before any use;
//! - every equation's recorded result types are those of its type rule, and of its custom derivative;
//! - the graph's record of having effects is true to its equations;
//! - a form for single lanes has the graph's own types.

use super::{CustomJvp, Graph, Op, Value};
use crate::ArrayType;
use crate::error::{Result, ensure};

impl Graph {
    pub fn verify(&self) -> Result<()> {
        let mut defined = vec![false; self.value_count()];
        define(&mut defined, &self.inputs)?;
        for equation in &self.equations {
            check_defined(&defined, &equation.inputs)?;
            let operands: Vec<_> = equation.inputs.iter().map(|&input| self.ty(input)).collect();
            let (inferred, recorded) =
                (equation.op.infer(&operands)?, self.types(&equation.outputs));
            let name = equation.op.name();
            ensure!(inferred[..] == recorded, "{name} gives {inferred:?}, not {recorded:?}");
            equation.op.bodies().iter().try_for_each(|body| body.verify())?;
            if let Op::CustomJvp(custom) = &equation.op {
                custom.check_rule()?;
            }
            define(&mut defined, &equation.outputs)?;
        }
        let has_effects = self.equations.iter().any(|equation| equation.op.has_effects());
        ensure!(has_effects == self.has_effects, "the graph's effects are misrecorded");
        check_defined(&defined, &self.outputs)?;
        let Some(form) = self.by_lanes() else { return Ok(()) };
        let fits =
            form.input_types() == self.input_types() && form.output_types() == self.output_types();
        ensure!(fits, "the form for single lanes has other types");
        form.verify()
    }
}

impl CustomJvp {
    pub fn check_rule(&self) -> Result<()> {
        let Some(rule) = &self.rule else { return Ok(()) };
        let (operands, results) = (self.primal.input_types(), self.primal.output_types());
        let is_inexact = |ty: &&ArrayType| ty.dtype.is_inexact();
        let tangents = operands.iter().skip(self.captures).filter(is_inexact);
        let fits = operands.iter().chain(&results).chain(tangents).eq(&rule.input_types());
        ensure!(fits, "a custom rule must take the operands, the results and the tangents");
        let inexact = results.iter().filter(is_inexact);
        let fits = inexact.clone().chain(inexact).eq(&rule.output_types());
        ensure!(fits, "a custom rule must give the results and their tangents");
        Ok(())
    }
}

fn define(defined: &mut [bool], values: &[Value]) -> Result<()> {
    for value in values {
        ensure!(
            !std::mem::replace(&mut defined[value.index()], true),
            "{value:?} is defined twice"
        );
    }
    Ok(())
}

fn check_defined(defined: &[bool], values: &[Value]) -> Result<()> {
    for value in values {
        ensure!(
            defined.get(value.index()) == Some(&true),
            "{value:?} is used before its definition"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::panic::Location;
    use std::sync::Arc;

    use crate::ir::{Builder, Graph, UnaryOp};
    use crate::{ArrayType, DType};

    fn sin_of_cos() -> Graph {
        let mut b = Builder::new(Location::caller());
        let x = b.input(ArrayType::scalar(DType::F32));
        let cos = b.unary(UnaryOp::Cos, x);
        let sin = b.unary(UnaryOp::Sin, cos);
        Arc::unwrap_or_clone(b.finish(vec![sin]))
    }

    #[test]
    fn finds_a_use_before_the_definition() {
        let mut graph = sin_of_cos();
        assert!(graph.verify().is_ok());
        graph.equations.swap(0, 1);
        assert!(graph.verify().unwrap_err().message().contains("before its definition"));
    }

    #[test]
    fn finds_a_wrong_type() {
        let mut graph = sin_of_cos();
        graph.types[2].dtype = DType::F64;
        assert_eq!(graph.verify().unwrap_err().message(), "sin gives [float32[]], not [float64[]]");
    }
}
