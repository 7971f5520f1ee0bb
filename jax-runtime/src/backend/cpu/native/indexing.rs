//! Gathers and scatters of small windows, from and into arrays of any size.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};

use super::arrays::{positions, strides};
use super::scalars::register_type;
use super::{ADDRESS, Emitter, Held, SMALL, Typed};
use crate::ir::{OutOfBounds, Scatter, Window};
use crate::{ArrayType, DType};

/// The start of one window, moved to where it fits.
struct Place {
    address: Value,
    /// Whether it fitted, if a window that does not is dropped.
    fits: Option<Value>,
}

impl Emitter<'_> {
    fn places(
        &mut self,
        window: &Window,
        base: Value,
        ty: &ArrayType,
        indices: &[Typed],
    ) -> Option<Vec<Place>> {
        let (dtype, strides) = (indices[0].1.dtype, strides(&ty.shape));
        let mut places: Vec<_> =
            (0..indices[0].1.size()).map(|_| Place { address: base, fits: None }).collect();
        for ((index, _), &axis) in indices.iter().zip(&window.axes) {
            let (zero, last) = (
                self.number(DType::I64, 0)?,
                self.number(DType::I64, (ty.shape[axis] - window.sizes[axis]) as i128)?,
            );
            for (place, &index) in places.iter_mut().zip(index.registers()?) {
                let index = self.convert(index, dtype, DType::I64)?;
                let above_zero =
                    if dtype.is_unsigned() { index } else { self.code.ins().smax(index, zero) };
                let clamped = self.code.ins().umin(above_zero, last);
                if window.out_of_bounds == OutOfBounds::Drop {
                    let fits = self.code.ins().icmp(IntCC::Equal, clamped, index);
                    place.fits =
                        Some(place.fits.map_or(fits, |so_far| self.code.ins().band(so_far, fits)));
                }
                let clamped = if ADDRESS == types::I64 {
                    clamped
                } else {
                    self.code.ins().ireduce(ADDRESS, clamped)
                };
                let stride = self.offset(strides[axis] * ty.dtype.size());
                let offset = self.code.ins().imul(clamped, stride);
                place.address = self.code.ins().iadd(place.address, offset);
            }
        }
        Some(places)
    }

    pub(super) fn gather(
        &mut self,
        window: &Window,
        operands: &[Typed],
        result: &ArrayType,
    ) -> Option<Held> {
        let ty = operands[0].1;
        let within = self.window_positions(window, ty, result)?;
        let (base, zero) = (self.in_memory(&operands[0]), self.number(ty.dtype, 0)?);
        let mut elements = Vec::new();
        for Place { address, fits } in self.places(window, base, ty, &operands[1..])? {
            for element in self.load(address, register_type(ty.dtype)?, within.iter().copied()) {
                elements
                    .push(fits.map_or(element, |fits| self.code.ins().select(fits, element, zero)));
            }
        }
        Some(Held::Registers(elements))
    }

    pub(super) fn scatter(
        &mut self,
        Scatter { window, combiner }: &Scatter,
        operands: &[Typed],
    ) -> Option<Held> {
        let (x, ty) = &operands[0];
        if matches!(x, Held::Memory { is_owned: false, .. }) {
            return None;
        }
        let within = self.window_positions(window, ty, operands[1].1)?;
        let (base, mut updates) = (self.in_memory(&operands[0]), operands[1].0.registers()?.iter());
        for Place { address, fits } in self.places(window, base, ty, &operands[2..])? {
            let mut elements = self.load(address, register_type(ty.dtype)?, within.iter().copied());
            for (old, &update) in elements.iter_mut().zip(&mut updates) {
                let new = combiner.map_or(Some(update), |combiner| {
                    self.binary(combiner.binary(), ty.dtype, *old, update)
                })?;
                *old = fits.map_or(new, |fits| self.code.ins().select(fits, new, *old));
            }
            self.store_at(address, within.iter().copied(), &elements);
        }
        self.held(base, ty, true)
    }

    /// Where a window's elements are from its start, if all the `windows` together are small.
    fn window_positions(
        &mut self,
        window: &Window,
        operand: &ArrayType,
        windows: &ArrayType,
    ) -> Option<Vec<usize>> {
        if !(1..=SMALL).contains(&windows.size()) {
            return None;
        }
        self.spend(windows.size())?;
        let strides = strides(&operand.shape);
        Some(positions(&window.sizes, |axis, index| index * strides[axis]))
    }
}
