//! The Fourier transform of one row, by `rustfft` and `realfft`.

use std::cell::Cell;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use realfft::RealFftPlanner;
use rustfft::{FftDirection, FftNum, FftPlanner};

use super::{Field, Kernel};

/// The most scratch that a thread keeps between transforms, in bytes.
const KEPT_SCRATCH: usize = 16 << 20;

pub(super) fn plan(field: Field, length: usize, is_real: bool, is_inverse: bool) -> Kernel {
    match field {
        Field::F32 | Field::C64 => plan_for::<f32>(length, is_real, is_inverse),
        Field::F64 | Field::C128 => plan_for::<f64>(length, is_real, is_inverse),
    }
}

fn plan_for<T: FftNum + Pod>(length: usize, is_real: bool, is_inverse: bool) -> Kernel {
    const FITS: &str = "the rows have the planned lengths";
    let scale = T::from_f64((length as f64).recip()).expect("a float converts");
    let normalize =
        move |row: &mut [u8]| cast_slice_mut(row).iter_mut().for_each(|x: &mut T| *x = *x * scale);
    if !is_real {
        let direction = if is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
        let plan = FftPlanner::<T>::new().plan_fft(length, direction);
        return Box::new(move |operands, results| {
            results[0].copy_from_slice(operands[0]);
            with_scratch(&[], plan.get_inplace_scratch_len(), |_, scratch| {
                plan.process_with_scratch(cast_slice_mut(results[0]), scratch);
            });
            if is_inverse {
                normalize(results[0]);
            }
        });
    }
    if !is_inverse {
        let plan = RealFftPlanner::<T>::new().plan_fft_forward(length);
        return Box::new(move |operands, results| {
            with_scratch(cast_slice(operands[0]), plan.get_scratch_len(), |signal, scratch| {
                plan.process_with_scratch(signal, cast_slice_mut(results[0]), scratch).expect(FITS);
            });
        });
    }
    let plan = RealFftPlanner::<T>::new().plan_fft_inverse(length);
    Box::new(move |operands, results| {
        with_scratch(
            cast_slice(operands[0]),
            plan.get_scratch_len(),
            |spectrum: &mut [T], scratch| {
                // A real signal has no imaginary part at frequency zero, or at half its length.
                let spectrum: &mut [Complex<T>] = cast_slice_mut(spectrum);
                spectrum.iter_mut().step_by(length.div_ceil(2)).for_each(|z| z.im = T::zero());
                plan.process_with_scratch(spectrum, cast_slice_mut(results[0]), scratch)
                    .expect(FITS);
            },
        );
        normalize(results[0]);
    })
}

/// Gives `body` a copy of `operand` to destroy, and more scratch. The memory is the thread's, so
/// only its first transform of a size allocates.
fn with_scratch<T: Pod>(
    operand: &[T],
    length: usize,
    body: impl FnOnce(&mut [T], &mut [Complex<T>]),
) {
    thread_local! {
        static WORDS: Cell<Vec<u64>> = const { Cell::new(Vec::new()) };
    }
    // In another thread-local's destructor this one may be gone, and then nothing is kept.
    let mut words = WORDS.try_with(Cell::take).unwrap_or_default();
    let bytes = size_of_val(operand) + length * size_of::<Complex<T>>();
    words.resize(words.len().max(bytes.div_ceil(8)), 0);
    let (scratch, copy) = cast_slice_mut::<_, T>(&mut words).split_at_mut(2 * length);
    copy[..operand.len()].copy_from_slice(operand);
    body(&mut copy[..operand.len()], cast_slice_mut(scratch));
    if bytes <= KEPT_SCRATCH {
        let _ = WORDS.try_with(|kept| kept.set(words));
    }
}
