//! Host calls to the factorisations and Fourier transforms of `jax-kernels`.

use std::any::Any;
use std::hint;
use std::sync::Arc;

use jax_kernels::linalg::{Field, Fourier, Kernel, Routine, Stack, Tiny};

use crate::error::{Result, error};
use crate::host_view::HostView;
use crate::ir::Axis::Columns;
use crate::ir::{Builder, Fft, HostCall, HostKernel, Library, Linalg, Matrix, Op, Value};
use crate::shape::{moving_axis, picked};
use crate::{ArrayType, DType, system_memory};

pub(super) fn check_compiled(op: Op, routine: Routine) -> Result<()> {
    routine.missing_feature().map_or(Ok(()), |feature| {
        Err(error!(
            Unsupported,
            "{}: enable the `{feature}` feature of jax-runtime in Cargo.toml",
            op.name()
        ))
    })
}

/// A Cholesky, LU or QR factorisation, or a triangular solve.
pub(super) fn direct<'a>(op: Linalg, x: &[Matrix<'a>]) -> Vec<Matrix<'a>> {
    let (a, types) = (x[0], result_types(op, x));
    match op {
        Linalg::Cholesky => a.apply(call(op, Routine::Cholesky, x, types), &[]),
        Linalg::TriangularSolve { lower, unit_diagonal } => {
            a.apply(call(op, Routine::TriangularSolve { lower, unit_diagonal }, x, types), &x[1..])
        }
        // These two work on columns, so their kernels take and give transposes.
        Linalg::Lu => {
            let a = a.transposed();
            let mut results =
                a.apply(call(op, Routine::Lu, &[a], [&[a.ty()], &types[1..]].concat()), &[]);
            results[0] = results[0].transposed();
            results
        }
        _ => {
            let ([m, _], a) = (a.size(), a.transposed());
            let width = types[0].shape[types[0].ndim() - 1];
            let weights = a.filled([1, m.min(a.size()[0])], 0.0).ty();
            let factors = a.apply(call(op, Routine::Qr, &[a], vec![a.ty(), weights]), &[]);
            // A call of its own, which vanishes if `q` is not used.
            let fill_q = call(op, Routine::Q, &factors, vec![a.filled([width, m], 0.0).ty()]);
            vec![
                factors[0].apply(fill_q, &factors[1..])[0].transposed(),
                factors[0].slice(Columns, 0..width).transposed().triangle(false, false),
            ]
        }
    }
}

/// `None` unless one kernel does all of `op` for so small a matrix.
pub(super) fn tiny(op: Linalg, a: Matrix<'_>) -> Option<Vec<Matrix<'_>>> {
    let routine = Routine::Tiny(match op {
        Linalg::Qr { .. } => Tiny::Qr,
        Linalg::Eigh { .. } => Tiny::Eigh,
        Linalg::Svd { .. } => Tiny::Svd,
        _ => return None,
    });
    stack(a).is_tiny().then(|| {
        // An SVD gives its third result transposed, as most callers want it.
        let (mut types, rank) = (result_types(op, &[a]), a.ty().ndim());
        if let [_, _, v] = &mut types[..] {
            v.shape.swap(rank - 2, rank - 1);
        }
        let mut results = a.apply(call(op, routine, &[a], types), &[]);
        if let [_, _, v] = &mut results[..] {
            *v = v.transposed();
        }
        results
    })
}

pub(super) fn eigh(op: Linalg, a: Matrix<'_>) -> Vec<Matrix<'_>> {
    let vectors = !op.gives_only_values();
    let results = a.apply(call(op, Routine::Eigh { vectors }, &[a], result_types(op, &[a])), &[]);
    [results[0]].into_iter().chain(vectors.then(|| results[1].transposed())).collect()
}

/// A general eigenvalue or a singular value decomposition. Only double precision is compiled, which
/// halves the time that `faer` takes to build.
pub(super) fn spectral(op: Linalg, a: Matrix<'_>) -> Vec<Matrix<'_>> {
    let routine = if let Linalg::Eig { .. } = op { Routine::Eig } else { Routine::Svd };
    let wide = a.convert(a.dtype().promote(DType::F64));
    let results = wide.apply(call(op, routine, &[wide], result_types(op, &[wide])), &[]);
    results.into_iter().zip(result_types(op, &[a])).map(|(x, ty)| x.convert(ty.dtype)).collect()
}

fn result_types(op: Linalg, operands: &[Matrix]) -> Vec<ArrayType> {
    let types: Vec<_> = operands.iter().map(|x| x.ty()).collect();
    op.infer(&Vec::from_iter(&types)).expect("the graph is well typed").into_vec()
}

fn call(op: Linalg, routine: Routine, operands: &[Matrix], results: Vec<ArrayType>) -> Op {
    Call::op(Op::Linalg(op), routine, stack(operands[0]), results)
}

fn stack(a: Matrix<'_>) -> Stack {
    let ([rows, columns], ty) = (a.size(), a.ty());
    Stack { field: field(ty.dtype), count: ty.size() / (rows * columns), rows, columns }
}

pub(super) fn fft(b: &mut Builder, op: Fft, library: Library, x: Value) -> Result<Value> {
    let (ty, result) = (b.ty(x), op.infer(b.ty(x))?);
    if ty.size() == 0 {
        return Ok(b.zeros(&result));
    }
    let (last, rows) = (ty.ndim() - 1, ty.shape[ty.ndim() - 1]);
    let length = rows.max(result.shape[last]);
    check_room_for_fft(length, ty.dtype.complex())?;
    let fourier = Fourier {
        length,
        is_real: matches!(op, Fft::Real | Fft::InverseReal(_)),
        is_inverse: matches!(op, Fft::Inverse | Fft::InverseReal(_)),
    };
    check_compiled(Op::Fft(op, library), Routine::Fft(fourier))?;

    // An axis that was only moved to the end may be transformed where it was.
    let stack = |axis: usize| {
        let columns = ty.shape[axis..last].iter().product();
        Stack { field: field(ty.dtype), count: ty.size() / (rows * columns), rows, columns }
    };
    let axis = match b.definition(x).map(|equation| &equation.op) {
        Some(Op::Transpose(order)) if fourier.takes_columns(stack(order[last])) => order[last],
        _ => last,
    };
    let result = result.with_shape(&picked(&result.shape, &moving_axis(last + 1, last, axis)));
    let call = Call::op(Op::Fft(op, library), Routine::Fft(fourier), stack(axis), vec![result]);
    let signals = b.move_axis(x, last, axis);
    let spectra = b.emit_many(call, &[signals])[0];
    Ok(b.move_axis(spectra, axis, last))
}

/// `rustfft` ends the process if its tables do not fit, so this first asks for the memory that a
/// row needs: the tables, the operand, the result and the scratch.
fn check_room_for_fft(length: usize, dtype: DType) -> Result<()> {
    let (mut room, bytes) = (Vec::<u8>::new(), length.saturating_mul(4 * dtype.size()));
    if !system_memory::could_hold(bytes) || room.try_reserve_exact(bytes).is_err() {
        return Err(error!(
            OutOfMemory,
            "fft: cannot allocate {bytes} bytes for a signal of length {length}"
        ));
    }
    // An allocation that nothing can see would be optimised away.
    hint::black_box(room);
    Ok(())
}

fn field(dtype: DType) -> Field {
    match dtype {
        DType::F32 => Field::F32,
        DType::F64 => Field::F64,
        DType::C64 => Field::C64,
        _ => Field::C128,
    }
}

/// The kernel for one operation, which with the types of a call determines what it does.
struct Call {
    op: Op,
    routine: Routine,
    stack: Stack,
    kernel: Kernel,
}

impl Call {
    fn op(op: Op, routine: Routine, stack: Stack, mut results: Vec<ArrayType>) -> Op {
        let library = match op {
            Op::Fft(_, library)
            | Op::Linalg(
                Linalg::Eigh { library, .. }
                | Linalg::Eig { library, .. }
                | Linalg::Svd { library, .. },
            ) => library,
            _ => Library::DIRECT,
        };
        let (kernel, scratch_words) = routine.plan(library, stack);
        results.extend((scratch_words > 0).then(|| ArrayType::new(DType::U64, &[scratch_words])));
        Op::HostCall(HostCall { kernel: Arc::new(Self { op, routine, stack, kernel }), results })
    }
}

impl HostKernel for Call {
    fn name(&self) -> &str {
        self.op.name()
    }

    fn has_effects(&self) -> bool {
        false
    }

    fn writes_every_byte(&self) -> bool {
        true
    }

    fn obstacle_to_real_time(&self) -> Option<&'static str> {
        self.routine.allocates().then_some("allocates as it runs")
    }

    fn equals(&self, other: &dyn HostKernel) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>();
        other.is_some_and(|other| {
            (&self.op, self.routine, self.stack) == (&other.op, other.routine, other.stack)
        })
    }

    fn run(&self, operands: &[HostView<'_>], results: &mut [&mut [u8]]) -> Result<()> {
        match operands {
            [a] => (self.kernel)(&[a.bytes], results),
            [a, b] => (self.kernel)(&[a.bytes, b.bytes], results),
            _ => unreachable!("a routine has one or two operands"),
        }
        Ok(())
    }
}
