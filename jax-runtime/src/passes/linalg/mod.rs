//! Rewrites factorisations, solves and Fourier transforms as what a back end can run.
//!
//! A tiny matrix becomes elementwise operations (`small`). A large one is halved until most of the
//! work is matrix products (`blocked`). What is left goes to `kernels` on the engine, and to loops
//! of plain operations elsewhere. `docs/linalg.md` has the table.

mod blocked;
mod kernels;
mod small;
mod spectral;

use std::sync::Arc;

use jax_kernels::linalg::Routine;
pub(crate) use spectral::column_scales;

use super::{checked, remove_dead_code, simplify};
use crate::ArrayType;
use crate::error::Result;
use crate::ir::Axis::Columns;
use crate::ir::{Builder, Equation, Graph, Linalg, Matrix, Op, Value, Values};

/// What an expansion may end in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Means {
    /// Calls to `jax-kernels`.
    Kernels,
    /// Those of the calls that allocate nothing. Only `eig` has no other way.
    RealTimeKernels,
    /// Operations that any XLA device has. Only `eig` needs a host kernel.
    Portable,
}

/// A graph for the engine with neither kind of operation, unless `graph` is one already.
pub(crate) fn without_linalg(graph: &Graph, means: Means) -> Result<Option<Arc<Graph>>> {
    if !graph.contains(&|op| matches!(op, Op::Linalg(_) | Op::Fft(..))) {
        return Ok(None);
    }
    let expanded = graph.rewrite(|b, equation, inputs| rule(b, equation, inputs, means))?;
    Ok(Some(checked(remove_dead_code(&simplify(&checked(expanded))))))
}

fn rule(b: &mut Builder, equation: &Equation, inputs: &[Value], means: Means) -> Result<Values> {
    let rule = |b: &mut Builder, equation: &Equation, x: &[Value]| rule(b, equation, x, means);
    match equation.op {
        Op::Linalg(op) => {
            let expansion = b.subgraph(&b.types(inputs), |b, x| expand(b, op, x, means))?;
            Ok(b.interpret(&expansion, inputs, rule)?.into())
        }
        Op::Fft(op, library) => Ok(smallvec::smallvec![kernels::fft(b, op, library, inputs[0])?]),
        ref op => Ok(b.emit_many(op.map_bodies(|body| body.rewrite(rule))?, inputs)),
    }
}

/// Whether [`expand`] does better than any library call.
pub(crate) fn is_trivial(op: Linalg, operands: &[ArrayType]) -> bool {
    operands.iter().any(|ty| ty.size() == 0) || small::applies(op, &operands[0])
}

/// One step of rewriting, which may emit simpler operations of the same kind. With
/// [`Means::Portable`], a QR factorisation or a triangular solve must be trivial.
pub(crate) fn expand(
    b: &mut Builder,
    op: Linalg,
    operands: &[Value],
    means: Means,
) -> Result<Vec<Value>> {
    let types = b.types(operands);
    let results = op.infer(&Vec::from_iter(&types))?;
    if types.iter().any(|ty| ty.size() == 0) {
        return Ok(b.matrices(operands, |x| results.iter().map(|ty| of_empty(x[0], ty)).collect()));
    }
    if let Linalg::Eig { .. } = op {
        kernels::check_compiled(Op::Linalg(op), Routine::Eig)?;
    }
    Ok(b.matrices(operands, |x| match op {
        _ if small::applies(op, &types[0]) => small::expand(op, x),
        _ if means != Means::Portable
            && let Some(results) = kernels::tiny(op, x[0]) =>
        {
            results
        }
        Linalg::Solve { transposed: false } => {
            vec![x[1].solve(false, false, x[1].solve(true, true, x[3].rows_from(x[2])))]
        }
        Linalg::Solve { transposed: true } => {
            let factors = x[1].transposed();
            vec![factors.solve(false, true, factors.solve(true, false, x[3])).rows_to(x[2])]
        }
        Linalg::Eigh { .. } | Linalg::Eig { .. } | Linalg::Svd { .. } => {
            spectral::expand(op, x[0], means)
        }
        _ if let Some(results) = blocked::expand(op, x) => results,
        Linalg::Lu if means == Means::Portable => blocked::lu_by_columns(x[0]),
        Linalg::Cholesky if means == Means::Portable => vec![blocked::cholesky_by_columns(x[0])],
        _ => kernels::direct(op, x),
    }))
}

/// A result for an empty operand. If it is not empty too, it is an identity or its permutation.
fn of_empty<'a>(a: Matrix<'a>, ty: &ArrayType) -> Matrix<'a> {
    let identity = a.identity(*ty.shape.last_chunk().expect("a matrix has two axes"));
    if ty.dtype.is_integer() { identity.index(Columns) } else { identity.convert(ty.dtype) }
}
