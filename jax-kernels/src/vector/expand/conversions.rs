//! Conversions between types, and between a value's bits in memory and its lane.

use super::{Expander, Node, NodeId, lane_bits};
use crate::ElementType;
use crate::vector::arithmetic::{self as op, Class};
use crate::vector::nest::{Comparison, Reduction};
use crate::vector::scalar;

impl Expander<'_> {
    pub(super) fn convert(&mut self, from: ElementType, to: ElementType, x: NodeId) -> NodeId {
        let (source, target) = (Class::of(from), Class::of(to));
        if from == to {
            return x;
        } else if to == ElementType::Bool {
            let zero = self.constant(source, 0);
            return self.compare(Comparison::Ne, source, x, zero);
        } else if from == ElementType::Bool {
            let mask = self.change_class(
                Class::I32,
                if to.size() == 8 { Class::I64 } else { Class::I32 },
                x,
            );
            let one = lane_bits(to, Reduction::Product.identity(to));
            return self.with(op::and, target, mask, one);
        } else if from.is_float() && !to.is_float() && to.size() < source.bytes() {
            let highest = Reduction::Min.identity(to) as i64;
            let lowest = if to.is_signed_integer() { !highest } else { 0 };
            let [lowest, highest] = [lowest, highest].map(|limit| match source {
                Class::F64 => (limit as f64).to_bits(),
                _ => (limit as f32).to_bits().into(),
            });
            let raised = self.with(op::at_least, source, x, lowest);
            let within = self.with(op::at_most, source, raised, highest);
            let truncate = if source == Class::F64 { op::F64_TO_32_BITS } else { op::F32_TO_I32 };
            return self.push(Node::Unary(truncate, within));
        }
        let rounds_twice = source == Class::F64 && to.size() == 2;
        let x = if rounds_twice { self.push(Node::Unary(op::SHORTEN_TO_ODD, x)) } else { x };
        let converted = self.change_class(source, target, x);
        self.normalise(to, converted)
    }

    fn change_class(&mut self, from: Class, to: Class, x: NodeId) -> NodeId {
        use Class::*;
        let opcode = match (from, to) {
            (F32, F32) | (F64, F64) | (I64 | U64, I64 | U64) => return x,
            (I32 | U32 | I64 | U64, I32 | U32) => return x,
            (I32, I64 | U64) => op::I32_TO_I64,
            (U32, I64 | U64) => op::U32_TO_U64,
            (I32, F32) => op::I32_TO_F32,
            (U32, F32) => op::U32_TO_F32,
            (I64, F64) => op::I64_TO_F64,
            (F32, I32) => op::F32_TO_I32,
            (U64, F64) => op::U64_TO_F64,
            (F32, U32) => op::F32_TO_U32,
            (F64, I64) => op::F64_TO_I64,
            (F64, U64) => op::F64_TO_U64,
            (F32, I64 | U64) => {
                let double = self.change_class(F32, F64, x);
                return self.change_class(F64, to, double);
            }
            (F32, F64) => op::F32_TO_F64,
            (F64, F32) => op::F64_TO_F32,
            (I32, F64) => op::I32_TO_F64,
            (U32, F64) => op::U32_TO_F64,
            _ => return self.push(Node::Lanewise(scalar::convert(from, to), [x; 2])),
        };
        self.push(Node::Unary(opcode, x))
    }

    /// Wraps or rounds a lane to a value of `element`.
    pub(super) fn normalise(&mut self, element: ElementType, x: NodeId) -> NodeId {
        match element {
            ElementType::I8 | ElementType::I16 | ElementType::U8 | ElementType::U16 => {
                let wrapped = match element.is_signed_integer() {
                    true => self.sign_extend(element, x),
                    false => self.zero_extend(element, x),
                };
                // A store drops the high bits anyway.
                self.decoded.push(((element, wrapped), x));
                wrapped
            }
            ElementType::BF16 => self.push(Node::Unary(op::ROUND_TO_BF16, x)),
            ElementType::F16 => {
                let bits = self.encode(element, x);
                self.decode(element, bits)
            }
            _ => x,
        }
    }

    /// From the bits in memory, as a load extends them, to a lane.
    pub(super) fn decode(&mut self, element: ElementType, bits: NodeId) -> NodeId {
        let half = match element {
            ElementType::Bool => {
                let zero = self.constant(Class::U32, 0);
                return self.apply(op::less, Class::U32, zero, bits);
            }
            ElementType::BF16 => self.push(Node::Unary(op::DECODE_BF16, bits)),
            ElementType::F16 => self.push(Node::Unary(op::DECODE_F16, bits)),
            _ => return bits,
        };
        self.decoded.push(((element, half), bits));
        half
    }

    /// From a lane to one whose low bits are those in memory.
    pub(super) fn encode(&mut self, element: ElementType, x: NodeId) -> NodeId {
        if let Some(&(_, bits)) = self.decoded.iter().find(|(half, _)| *half == (element, x)) {
            return bits;
        }
        match element {
            ElementType::Bool => self.with(op::and, Class::U32, x, 1),
            ElementType::BF16 => self.push(Node::Unary(op::ENCODE_BF16, x)),
            ElementType::F16 => self.push(Node::Unary(op::ENCODE_F16, x)),
            _ => x,
        }
    }

    pub(super) fn zero_extend(&mut self, element: ElementType, x: NodeId) -> NodeId {
        match element.size() {
            size @ (1 | 2) => self.with(op::and, Class::U32, x, (1 << (8 * size)) - 1),
            _ => x,
        }
    }

    pub(super) fn sign_extend(&mut self, element: ElementType, x: NodeId) -> NodeId {
        if element.size() >= 4 {
            return x;
        }
        let padding = 32 - 8 * element.size() as u64;
        let raised = self.with(op::shift_left, Class::I32, x, padding);
        self.with(op::shift_right, Class::I32, raised, padding)
    }
}
