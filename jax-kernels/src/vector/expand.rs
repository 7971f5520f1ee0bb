//! Rewrites typed terms as operations on lanes.
//!
//! Every node holds its value in the form that [`Class`] describes, exactly: a narrow integer is
//! wrapped and a 16-bit float is rounded after each operation. So fusion changes no result, except
//! that a product whose only use is a sum is contracted with it.

use super::arithmetic::{self as op, BinaryForms, Class, TernaryForms};
use super::machine::{Opcode, Scalar};
use super::nest::{Binary, Comparison, Nest, Reduction, Term, TermId, TermKind, Unary};
use super::{functions, scalar};
use crate::ElementType;

pub(super) type NodeId = usize;

#[derive(Clone, Copy)]
pub(super) enum Node {
    /// Eight bytes; a 32-bit value is there twice.
    Constant(u64),
    /// The bits that a load term reads, extended to a lane.
    Load(TermId),
    /// The value of a `bf16` load.
    LoadBf16(TermId),
    /// The bits of a lookup, and its distance.
    Lookup(TermId, NodeId),
    Index(TermId),
    /// The finished value of the sink with this number.
    Reduced(usize),
    Unary(Opcode, NodeId),
    Binary(BinaryForms, [NodeId; 2]),
    Ternary(&'static TernaryForms, [NodeId; 3]),
    /// A function of two values, or of one that is named twice.
    Lanewise(Scalar, [NodeId; 2]),
    /// The first word of the result. The next node is the second.
    Threefry([NodeId; 4]),
    SecondWord,
}

impl Node {
    pub fn operands(&self) -> &[NodeId] {
        match self {
            Self::Constant(_) | Self::Load(_) | Self::LoadBf16(_) | Self::Index(_) => &[],
            Self::Reduced(_) | Self::SecondWord => &[],
            Self::Unary(_, id) | Self::Lookup(_, id) => std::slice::from_ref(id),
            Self::Lanewise(_, ids) if ids[0] == ids[1] => &ids[..1],
            Self::Binary(_, ids) | Self::Lanewise(_, ids) => ids,
            Self::Ternary(_, ids) => ids,
            Self::Threefry(ids) => ids,
        }
    }
}

/// What a sink does with lanes.
#[derive(Clone, Copy)]
pub(super) struct Output {
    /// The bits to store.
    pub stored: NodeId,
    pub reducer: Option<Reducer>,
}

#[derive(Clone, Copy)]
pub(super) struct Reducer {
    pub input: NodeId,
    pub identity: u64,
    pub forms: BinaryForms,
    pub is_f32_sum: bool,
}

/// Expands the terms of a nest, and returns the nodes with one output for each sink.
pub(super) fn expand(nest: &Nest) -> (Vec<Node>, Vec<Output>) {
    let mut expander = Expander {
        terms: &nest.terms,
        uses: vec![0; nest.terms.len()],
        expanded: Vec::with_capacity(nest.terms.len()),
        nodes: Vec::with_capacity(2 * nest.terms.len()),
        fills_lane: wide_masks(&nest.terms),
        decoded: Vec::new(),
    };
    let operands = nest.terms.iter().flat_map(Term::operands).copied();
    for term in operands.chain(nest.sinks.iter().map(|sink| sink.term)) {
        expander.uses[term] += 1;
    }
    for term in 0..nest.terms.len() {
        let node = expander.term(term);
        expander.expanded.push(node);
    }
    let reduces = (0..nest.extents.len()).any(|axis| nest.reduces(axis));
    let outputs = (nest.sinks.iter().enumerate())
        .map(|(number, sink)| {
            expander.output(number, sink.term, sink.reduction.filter(|_| reduces))
        })
        .collect();
    (expander.nodes, outputs)
}

struct Expander<'a> {
    terms: &'a [Term],
    uses: Vec<u32>,
    expanded: Vec<NodeId>,
    /// For each term, whether it is a Boolean that has its bit in all of a 64-bit lane.
    fills_lane: Vec<bool>,
    nodes: Vec<Node>,
    /// Each 16-bit float whose bits are a node already, and that node.
    decoded: Vec<((ElementType, NodeId), NodeId)>,
}

impl Expander<'_> {
    fn output(&mut self, number: usize, term: TermId, reduction: Option<Reduction>) -> Output {
        let (element, input) = (self.terms[term].element, self.expanded[term]);
        let Some(reduction) = reduction else {
            return Output { stored: self.encode(element, input), reducer: None };
        };
        let reducer = Reducer {
            input,
            identity: lane_bits(element, reduction.identity(element)),
            forms: associative(reduction.operation(), element),
            is_f32_sum: reduction == Reduction::Sum && Class::of(element) == Class::F32,
        };
        let total = self.push(Node::Reduced(number));
        let rounded = self.normalise(element, total);
        Output { stored: self.encode(element, rounded), reducer: Some(reducer) }
    }

    fn term(&mut self, id: TermId) -> NodeId {
        let Term { element, ref kind } = self.terms[id];
        let source = self.terms[id].operands().first().map_or(element, |&x| self.terms[x].element);
        match *kind {
            TermKind::Constant(bits) => self.push(Node::Constant(lane_bits(element, bits))),
            TermKind::Index(_) => self.push(Node::Index(id)),
            TermKind::Load(_) => {
                let bits = self.push(Node::Load(id));
                let value = self.decode(element, bits);
                if element == ElementType::BF16 {
                    self.nodes[value] = Node::LoadBf16(id);
                }
                value
            }
            TermKind::Lookup(_, distance) => {
                let bits = self.push(Node::Lookup(id, self.expanded[distance]));
                self.decode(element, bits)
            }
            TermKind::Unary(operation, x) => self.unary(operation, source, self.expanded[x]),
            TermKind::Binary(operation, [a, b]) => {
                let contracted = (operation == Binary::Add)
                    .then(|| self.contract(a, b).or_else(|| self.contract(b, a)));
                contracted.flatten().unwrap_or_else(|| {
                    self.binary(operation, element, self.expanded[a], self.expanded[b])
                })
            }
            TermKind::Compare(comparison, [a, b]) => {
                self.compare(comparison, Class::of(source), self.expanded[a], self.expanded[b])
            }
            TermKind::Select(ids) => {
                let [mut mask, a, b] = ids.map(|x| self.expanded[x]);
                if element.size() == 8 && !self.fills_lane[ids[0]] {
                    mask = self.push(Node::Unary(op::I32_TO_I64, mask));
                }
                self.select(Class::of(element), [mask, a, b])
            }
            TermKind::Convert(x) => self.convert(source, element, self.expanded[x]),
            TermKind::Bitcast(x) => {
                let bits = self.encode(source, self.expanded[x]);
                if element.is_float() || element == ElementType::Bool {
                    let unsigned = self.zero_extend(element, bits);
                    return self.decode(element, unsigned);
                }
                self.normalise(element, bits)
            }
            TermKind::Threefry(word, ids) => {
                let words = ids.map(|x| self.expanded[x]);
                let same = |node: &Node| matches!(node, Node::Threefry(other) if *other == words);
                let first = self.nodes.iter().position(same).unwrap_or_else(|| {
                    self.push(Node::Threefry(words));
                    self.push(Node::SecondWord) - 1
                });
                first + word
            }
        }
    }

    fn contract(&mut self, product: TermId, addend: TermId) -> Option<NodeId> {
        let TermKind::Binary(Binary::Mul, [a, b]) = self.terms[product].kind else {
            return None;
        };
        let forms = match self.terms[product].element {
            _ if self.uses[product] > 1 => return None,
            ElementType::F32 => &op::FMA_F32,
            ElementType::F64 => &op::FMA_F64,
            _ => return None,
        };
        Some(self.push(Node::Ternary(forms, [a, b, addend].map(|x| self.expanded[x]))))
    }

    fn unary(&mut self, operation: Unary, element: ElementType, x: NodeId) -> NodeId {
        let class = Class::of(element);
        let sign_bit = 1 << (8 * class.bytes() - 1);
        let by_width = |single, double| if class == Class::F32 { single } else { double };
        let opcode = match operation {
            Unary::Not => return self.not(element, x),
            Unary::Neg if element.is_float() => return self.with(op::xor, class, x, sign_bit),
            Unary::Abs if element.is_float() => return self.with(op::and, class, x, sign_bit - 1),
            Unary::Neg => {
                let zero = self.constant(class, 0);
                return self.binary(Binary::Sub, element, zero, x);
            }
            Unary::Abs if element.is_signed_integer() => {
                let negated = self.unary(Unary::Neg, element, x);
                return self.apply(op::maximum, class, x, negated);
            }
            Unary::Abs => return x,
            Unary::Sign => return self.sign(element, x),
            Unary::IsFinite => {
                let magnitude = self.unary(Unary::Abs, element, x);
                let infinity = lane_bits(element, Reduction::Min.identity(element));
                return self.with(op::less, class, magnitude, infinity);
            }
            Unary::PopCount => {
                let bits = self.zero_extend(element, x);
                let count = if class.bytes() == 4 { op::COUNT_ONES_32 } else { op::COUNT_ONES_64 };
                return self.push(Node::Unary(count, bits));
            }
            Unary::Clz => return self.leading_zeros(element, x),
            Unary::Floor => by_width(op::FLOOR_F32, op::FLOOR_F64),
            Unary::Ceil => by_width(op::CEIL_F32, op::CEIL_F64),
            Unary::Round => by_width(op::ROUND_F32, op::ROUND_F64),
            Unary::RoundEven => by_width(op::ROUND_EVEN_F32, op::ROUND_EVEN_F64),
            Unary::Sqrt => by_width(op::SQRT_F32, op::SQRT_F64),
            Unary::Rsqrt => by_width(op::RSQRT_F32, op::RSQRT_F64),
            _ => functions::unary(operation, class).expect("the operand is a float").0,
        };
        assert!(element.is_float(), "{operation:?} is not defined for {element:?}");
        let result = self.push(Node::Unary(opcode, x));
        self.normalise(element, result)
    }

    /// Sets every bit below the highest, and counts the zeros that remain.
    fn leading_zeros(&mut self, element: ElementType, x: NodeId) -> NodeId {
        let unsigned = if element.size() == 8 { Class::U64 } else { Class::U32 };
        let mut bits = self.zero_extend(element, x);
        for step in 0..(8 * element.size()).ilog2() {
            let lower = self.with(op::shift_right, unsigned, bits, 1 << step);
            bits = self.apply(op::or, unsigned, bits, lower);
        }
        let zeros = self.not(element, bits);
        self.unary(Unary::PopCount, element, zeros)
    }

    fn sign(&mut self, element: ElementType, x: NodeId) -> NodeId {
        let class = Class::of(element);
        let one = self.constant(class, lane_bits(element, Reduction::Product.identity(element)));
        if element.is_float() {
            let magnitude = self.unary(Unary::Abs, element, x);
            let zero = self.constant(class, 0);
            let is_nonzero_number = self.apply(op::less, class, zero, magnitude);
            let sign = self.apply(op::xor, class, x, magnitude);
            let unit = self.apply(op::or, class, sign, one);
            return self.select(class, [is_nonzero_number, unit, x]);
        }
        let capped = self.apply(op::minimum, class, x, one);
        match element.is_signed_integer() {
            true => self.with(op::maximum, class, capped, u64::MAX),
            false => capped,
        }
    }

    fn not(&mut self, element: ElementType, x: NodeId) -> NodeId {
        let ones = lane_bits(element, Reduction::And.identity(element));
        self.with(op::xor, Class::of(element), x, ones)
    }

    fn binary(&mut self, operation: Binary, element: ElementType, a: NodeId, b: NodeId) -> NodeId {
        let class = Class::of(element);
        let node = match operation {
            Binary::Max | Binary::Min | Binary::And | Binary::Or | Binary::Xor => {
                return self.push(Node::Binary(associative(operation, element), [a, b]));
            }
            Binary::Mul if a == b && class == Class::F32 => Node::Unary(op::SQUARE_F32, a),
            Binary::Add | Binary::Mul => Node::Binary(associative(operation, element), [a, b]),
            Binary::Sub => Node::Binary(op::subtract(class), [a, b]),
            Binary::Div if element.is_float() => Node::Binary(op::divide(class), [a, b]),
            Binary::Div if class == Class::I32 => Node::Binary(op::signed_quotient(class), [a, b]),
            Binary::Div if class == Class::U32 => {
                Node::Binary(op::unsigned_quotient(class), [a, b])
            }
            Binary::Rem if matches!(class, Class::I32 | Class::U32) => {
                let quotient = self.binary(Binary::Div, element, a, b);
                Node::Binary(op::subtract(class), [a, self.apply(op::multiply, class, quotient, b)])
            }
            Binary::Div | Binary::Rem | Binary::Pow | Binary::Atan2 => {
                match functions::binary(operation, class) {
                    Some((forms, _)) => Node::Binary(forms, [a, b]),
                    None => Node::Lanewise(scalar::binary(operation, class), [a, b]),
                }
            }
            Binary::ShiftLeft | Binary::ShiftRightLogical | Binary::ShiftRightArithmetic => {
                let shifted = self.shift(operation, element, a, b);
                return self.normalise(element, shifted);
            }
        };
        let result = self.push(node);
        self.normalise(element, result)
    }

    /// A count of the type's width or more, or a negative one, shifts every bit out.
    fn shift(
        &mut self,
        operation: Binary,
        element: ElementType,
        x: NodeId,
        count: NodeId,
    ) -> NodeId {
        let (signed, unsigned) = match element.size() {
            8 => (Class::I64, Class::U64),
            _ => (Class::I32, Class::U32),
        };
        let width = 8 * element.size() as u64;
        let is_small = matches!(self.nodes[count], Node::Constant(bits)
            if bits & (u64::MAX >> (64 - 8 * unsigned.bytes())) < width);
        let capped =
            if is_small { count } else { self.with(op::minimum, unsigned, count, width - 1) };
        let shifted = match operation {
            Binary::ShiftLeft => self.apply(op::shift_left, unsigned, x, capped),
            Binary::ShiftRightLogical => {
                let bits = self.zero_extend(element, x);
                self.apply(op::shift_right, unsigned, bits, capped)
            }
            _ => {
                let bits = self.sign_extend(element, x);
                return self.apply(op::shift_right, signed, bits, capped);
            }
        };
        if is_small {
            return shifted;
        }
        let in_range = self.with(op::less, unsigned, count, width);
        self.apply(op::and, unsigned, shifted, in_range)
    }

    fn compare(&mut self, comparison: Comparison, class: Class, a: NodeId, b: NodeId) -> NodeId {
        let opposite = match comparison {
            Comparison::Eq => return self.apply(op::equal, class, a, b),
            Comparison::Lt => return self.apply(op::less, class, a, b),
            Comparison::Gt => return self.apply(op::less, class, b, a),
            Comparison::Ge => return self.compare(Comparison::Le, class, b, a),
            Comparison::Le if matches!(class, Class::F32 | Class::F64) => {
                return self.apply(op::less_or_equal, class, a, b);
            }
            Comparison::Le => self.apply(op::less, class, b, a),
            Comparison::Ne => self.apply(op::equal, class, a, b),
        };
        self.not(ElementType::Bool, opposite)
    }

    /// The mask is as wide as the values.
    fn select(&mut self, class: Class, operands: [NodeId; 3]) -> NodeId {
        let forms = if class.bytes() == 4 { &op::SELECT_32 } else { &op::SELECT_64 };
        self.push(Node::Ternary(forms, operands))
    }

    fn convert(&mut self, from: ElementType, to: ElementType, x: NodeId) -> NodeId {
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
            let signed = if source == Class::F64 { Class::I64 } else { Class::I32 };
            let whole = self.change_class(source, signed, x);
            let highest = Reduction::Min.identity(to);
            let lowest = if to.is_signed_integer() { !highest } else { 0 };
            let raised = self.with(op::maximum, signed, whole, lowest);
            return self.with(op::minimum, signed, raised, highest);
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
            (I32 | U32, F64) => {
                let long = self.change_class(from, I64, x);
                return self.change_class(I64, F64, long);
            }
            _ => return self.push(Node::Lanewise(scalar::convert(from, to), [x; 2])),
        };
        self.push(Node::Unary(opcode, x))
    }

    /// Wraps or rounds a lane to a value of `element`.
    fn normalise(&mut self, element: ElementType, x: NodeId) -> NodeId {
        match element {
            ElementType::I8 | ElementType::I16 => self.sign_extend(element, x),
            ElementType::U8 | ElementType::U16 => self.zero_extend(element, x),
            ElementType::BF16 => self.push(Node::Unary(op::ROUND_TO_BF16, x)),
            ElementType::F16 => {
                let bits = self.encode(element, x);
                self.decode(element, bits)
            }
            _ => x,
        }
    }

    /// From the bits in memory, as a load extends them, to a lane.
    fn decode(&mut self, element: ElementType, bits: NodeId) -> NodeId {
        let half = match element {
            ElementType::Bool => {
                let zero = self.constant(Class::U32, 0);
                return self.apply(op::less, Class::U32, zero, bits);
            }
            ElementType::BF16 => self.push(Node::Unary(op::WIDEN_BF16, bits)),
            ElementType::F16 => self.push(Node::Unary(op::DECODE_F16, bits)),
            _ => return bits,
        };
        self.decoded.push(((element, half), bits));
        half
    }

    /// From a lane to one whose low bits are those in memory.
    fn encode(&mut self, element: ElementType, x: NodeId) -> NodeId {
        if let Some(&(_, bits)) = self.decoded.iter().find(|(half, _)| *half == (element, x)) {
            return bits;
        }
        match element {
            ElementType::Bool => self.with(op::and, Class::U32, x, 1),
            ElementType::BF16 => self.with(op::shift_right, Class::U32, x, 16),
            ElementType::F16 => self.push(Node::Unary(op::ENCODE_F16, x)),
            _ => x,
        }
    }

    fn zero_extend(&mut self, element: ElementType, x: NodeId) -> NodeId {
        match element.size() {
            size @ (1 | 2) => self.with(op::and, Class::U32, x, (1 << (8 * size)) - 1),
            _ => x,
        }
    }

    fn sign_extend(&mut self, element: ElementType, x: NodeId) -> NodeId {
        if element.size() >= 4 {
            return x;
        }
        let padding = 32 - 8 * element.size() as u64;
        let raised = self.with(op::shift_left, Class::I32, x, padding);
        self.with(op::shift_right, Class::I32, raised, padding)
    }

    fn apply(
        &mut self,
        forms: fn(Class) -> BinaryForms,
        class: Class,
        a: NodeId,
        b: NodeId,
    ) -> NodeId {
        self.push(Node::Binary(forms(class), [a, b]))
    }

    /// Applies an operation to a node and a constant.
    fn with(
        &mut self,
        forms: fn(Class) -> BinaryForms,
        class: Class,
        x: NodeId,
        bits: u64,
    ) -> NodeId {
        let constant = self.constant(class, bits);
        self.apply(forms, class, x, constant)
    }

    fn constant(&mut self, class: Class, bits: u64) -> NodeId {
        self.push(Node::Constant(if class.bytes() == 4 { twice(bits as u32) } else { bits }))
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}

/// The tests of 64-bit values, and the logic on them.
fn wide_masks(terms: &[Term]) -> Vec<bool> {
    let mut are_wide = Vec::with_capacity(terms.len());
    for term in terms {
        let mut operands = term.operands().iter();
        are_wide.push(match term.kind {
            TermKind::Compare(_, [x, _]) | TermKind::Unary(Unary::IsFinite, x) => {
                terms[x].element.size() == 8
            }
            TermKind::Unary(Unary::Not, _)
            | TermKind::Binary(Binary::And | Binary::Or | Binary::Xor, _) => {
                operands.all(|&x| are_wide[x])
            }
            _ => false,
        });
    }
    are_wide
}

fn associative(operation: Binary, element: ElementType) -> BinaryForms {
    let forms = match operation {
        Binary::Add if element == ElementType::Bool => op::or,
        Binary::Mul if element == ElementType::Bool => op::and,
        Binary::Add => op::add,
        Binary::Mul => op::multiply,
        Binary::Max if element.is_float() => op::float_maximum,
        Binary::Min if element.is_float() => op::float_minimum,
        Binary::Max => op::maximum,
        Binary::Min => op::minimum,
        Binary::And => op::and,
        Binary::Or => op::or,
        Binary::Xor => op::xor,
        _ => unreachable!("{operation:?} is not associative"),
    };
    forms(Class::of(element))
}

/// The constant node's bits for a value as memory holds it.
fn lane_bits(element: ElementType, bits: u64) -> u64 {
    twice(match element {
        ElementType::I64 | ElementType::U64 | ElementType::F64 => return bits,
        ElementType::Bool => u32::from(bits != 0).wrapping_neg(),
        ElementType::I8 => bits as i8 as u32,
        ElementType::I16 => bits as i16 as u32,
        ElementType::F16 => half::f16::from_bits(bits as u16).to_f32().to_bits(),
        ElementType::BF16 => (bits as u32) << 16,
        _ => bits as u32,
    })
}

fn twice(bits: u32) -> u64 {
    u64::from(bits) << 32 | u64::from(bits)
}
