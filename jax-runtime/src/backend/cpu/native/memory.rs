//! Moves arrays between registers and memory. Positions count in elements.

use cranelift_codegen::ir::{InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Type, Value};

use super::scalars::register_type;
use super::{ADDRESS, Emitter, Held, SMALL, Typed};
use crate::ArrayType;

impl Emitter<'_> {
    /// The address of an array, which is put on the stack if it is in registers.
    pub(super) fn in_memory(&mut self, (x, ty): &Typed) -> Value {
        match x {
            Held::Memory { address, .. } => *address,
            Held::Registers(elements) => {
                let address = self.stack_memory(ty.bytes());
                self.work += elements.len();
                self.store(address, elements);
                address
            }
        }
    }

    /// The array at `address`, in registers if it is small.
    pub(super) fn held(&mut self, address: Value, ty: &ArrayType, is_owned: bool) -> Option<Held> {
        // Positions in memory are 32-bit offsets.
        let register = register_type(ty.dtype).filter(|_| i32::try_from(ty.bytes()).is_ok())?;
        Some(if ty.size() <= SMALL {
            Held::Registers(self.load(address, register, 0..ty.size()))
        } else {
            Held::Memory { address, is_owned }
        })
    }

    pub(super) fn stack_memory(&mut self, bytes: usize) -> Value {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes.max(1) as u32, 3);
        let slot = self.code.create_sized_stack_slot(slot);
        self.code.ins().stack_addr(ADDRESS, slot, 0)
    }

    pub(super) fn load(
        &mut self,
        address: Value,
        ty: Type,
        positions: impl IntoIterator<Item = usize>,
    ) -> Vec<Value> {
        let load = |position| {
            self.code.ins().load(ty, MemFlagsData::trusted(), address, offset_of(position, ty))
        };
        positions.into_iter().map(load).collect()
    }

    pub(super) fn store_at(
        &mut self,
        address: Value,
        positions: impl IntoIterator<Item = usize>,
        values: &[Value],
    ) {
        for (position, &value) in positions.into_iter().zip(values) {
            let offset = offset_of(position, self.code.func.dfg.value_type(value));
            self.code.ins().store(MemFlagsData::trusted(), value, address, offset);
        }
    }

    pub(super) fn store(&mut self, address: Value, values: &[Value]) {
        self.store_at(address, 0.., values);
    }
}

fn offset_of(position: usize, ty: Type) -> i32 {
    (position * ty.bytes() as usize) as i32
}
