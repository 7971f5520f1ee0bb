//! The Fourier transform of one row, by `rustfft` and `realfft`.

use bytemuck::{Pod, cast_slice_mut};
use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};

use super::{Field, Kernel, Routine, Stack};

/// The kernel, and the words of scratch memory that are its second result.
pub(super) fn plan(routine: Routine, stack: Stack) -> (Kernel, usize) {
    let Routine::Fft { length, is_real, is_inverse } = routine else {
        panic!("{routine:?} is not a Fourier transform")
    };
    match stack.field {
        Field::F32 | Field::C64 => plan_for::<f32>(length, is_real, is_inverse),
        Field::F64 | Field::C128 => plan_for::<f64>(length, is_real, is_inverse),
    }
}

fn plan_for<T: FftNum + Pod>(length: usize, is_real: bool, is_inverse: bool) -> (Kernel, usize) {
    const FITS: &str = "the rows have the planned lengths";
    let scale = T::from_f64((length as f64).recip()).expect("a float converts");
    let normalize =
        move |row: &mut [u8]| cast_slice_mut(row).iter_mut().for_each(|x: &mut T| *x = *x * scale);
    if !is_real {
        let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let plan = FftPlanner::<T>::new().plan_fft(length, direction);
        return with_scratch(plan.get_inplace_scratch_len(), move |operand, result, scratch| {
            result.copy_from_slice(operand);
            plan.process_with_scratch(cast_slice_mut(result), scratch);
            if is_inverse {
                normalize(result);
            }
        });
    }
    // A real transform destroys its input, so the scratch memory begins with a copy.
    let points = length / 2 + 1;
    if !is_inverse {
        let plan = RealFftPlanner::<T>::new().plan_fft_forward(length);
        return with_scratch(points + plan.get_scratch_len(), move |operand, result, scratch| {
            let (copy, scratch) = scratch.split_at_mut(points);
            let signal: &mut [T] = &mut cast_slice_mut(copy)[..length];
            cast_slice_mut(signal).copy_from_slice(operand);
            plan.process_with_scratch(signal, cast_slice_mut(result), scratch).expect(FITS);
        });
    }
    let plan = RealFftPlanner::<T>::new().plan_fft_inverse(length);
    with_scratch::<T>(points + plan.get_scratch_len(), move |operand, result, scratch| {
        let (spectrum, scratch) = scratch.split_at_mut(points);
        cast_slice_mut(spectrum).copy_from_slice(operand);
        // A real signal has no imaginary part at frequency zero, or at half its length.
        spectrum.iter_mut().step_by(length.div_ceil(2)).for_each(|z| z.im = T::zero());
        plan.process_with_scratch(spectrum, cast_slice_mut(result), scratch).expect(FITS);
        normalize(result);
    })
}

/// The kernel for `transform(operand, result, scratch)`, with `length` numbers of scratch memory.
fn with_scratch<T: Pod>(
    length: usize,
    transform: impl Fn(&[u8], &mut [u8], &mut [Complex<T>]) + Send + Sync + 'static,
) -> (Kernel, usize) {
    let kernel: Kernel = Box::new(move |operands, results| match results {
        [result, scratch] => transform(operands[0], result, cast_slice_mut(scratch)),
        _ => transform(operands[0], results[0], &mut []),
    });
    (kernel, length * size_of::<Complex<T>>() / size_of::<u64>())
}
