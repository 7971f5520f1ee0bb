//! The description of a perfect loop nest.
//!
//! Operations mean what they mean in StableHLO. Integers wrap, `x / 0` has all bits set and
//! `x % 0` is `x`. A 16-bit float is computed as `f32` and rounded after each operation.

use smallvec::SmallVec;

use crate::ElementType;

/// The trip count of each loop, the outermost first.
type Extents = SmallVec<[usize; 4]>;
/// The step along each loop, in elements.
pub type Strides = SmallVec<[isize; 4]>;
/// A position in [`Nest::terms`].
pub type TermId = usize;

/// An affine map from the indices of a nest to the elements of a buffer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The caller's name for the buffer.
    pub buffer: usize,
    /// The element at which all indices are zero.
    pub offset: isize,
    /// One stride for each axis of the nest.
    pub strides: Strides,
}

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum Unary {
    Neg,
    Abs,
    Sign,
    Floor,
    Ceil,
    Round,
    RoundEven,
    Sqrt,
    Rsqrt,
    Cbrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Logistic,
    Sin,
    Cos,
    Tan,
    Tanh,
    Erf,
    ErfInv,
    Not,
    IsFinite,
    PopCount,
    Clz,
}

/// An operation on two values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Pow,
    Max,
    Min,
    Atan2,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRightLogical,
    ShiftRightArithmetic,
}

/// A comparison, which NaN fails unless it is `Ne`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A way to combine any number of values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the usual ones")]
pub enum Reduction {
    Sum,
    Product,
    Max,
    Min,
    And,
    Or,
    Xor,
}

impl Reduction {
    /// The operation that combines two values.
    pub const fn operation(self) -> Binary {
        match self {
            Self::Sum => Binary::Add,
            Self::Product => Binary::Mul,
            Self::Max => Binary::Max,
            Self::Min => Binary::Min,
            Self::And => Binary::And,
            Self::Or => Binary::Or,
            Self::Xor => Binary::Xor,
        }
    }

    /// The bits of the result for no values.
    pub fn identity(self, element: ElementType) -> u64 {
        let float = |value: f32| match element {
            ElementType::F16 => half::f16::from_f32(value).to_bits().into(),
            ElementType::BF16 => half::bf16::from_f32(value).to_bits().into(),
            ElementType::F32 => value.to_bits().into(),
            _ => f64::from(value).to_bits(),
        };
        let ones = match element {
            ElementType::Bool => 1,
            _ => u64::MAX >> (64 - 8 * element.size()),
        };
        let largest = ones >> u32::from(element.is_signed_integer());
        match (self, element.is_float()) {
            (Self::Sum | Self::Or | Self::Xor, _) => 0,
            (Self::And, _) => ones,
            (Self::Product, true) => float(1.0),
            (Self::Product, false) => 1,
            (Self::Max, true) => float(f32::NEG_INFINITY),
            (Self::Max, false) => ones ^ largest,
            (Self::Min, true) => float(f32::INFINITY),
            (Self::Min, false) => largest,
        }
    }
}

/// How a term is computed. Its operands come before it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TermKind {
    /// An element of a buffer.
    Load(Access),
    /// The element that is as far from the access, whose strides are zero, as an `I32` term says.
    /// The distance must be valid at every point of the nest, whatever selects the result.
    Lookup(Access, TermId),
    /// The position that the access would read, as an `I32` or `I64`. Its buffer is ignored.
    Index(Access),
    /// The bits of a value as memory holds them, extended with zeros.
    Constant(u64),
    /// An operation on one term.
    Unary(Unary, TermId),
    /// An operation on two terms.
    Binary(Binary, [TermId; 2]),
    /// A comparison of two terms.
    Compare(Comparison, [TermId; 2]),
    /// The second term where the first is true, and otherwise the third.
    Select([TermId; 3]),
    /// A term converted as by `as`; to `Bool`, whether it differs from zero.
    Convert(TermId),
    /// The bits of a term of the same size.
    Bitcast(TermId),
    /// Word 0 or 1 of Threefry-2x32, for two words of key and two of counter.
    Threefry(usize, [TermId; 4]),
}

/// A value at each point of a nest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    /// The type of the value.
    pub element: ElementType,
    /// How it is computed.
    pub kind: TermKind,
}

impl Term {
    /// The terms that this one is computed from.
    pub fn operands(&self) -> &[TermId] {
        match &self.kind {
            TermKind::Load(_) | TermKind::Index(_) | TermKind::Constant(_) => &[],
            TermKind::Unary(_, id) | TermKind::Lookup(_, id) => std::slice::from_ref(id),
            TermKind::Convert(id) | TermKind::Bitcast(id) => std::slice::from_ref(id),
            TermKind::Binary(_, ids) | TermKind::Compare(_, ids) => ids,
            TermKind::Select(ids) => ids,
            TermKind::Threefry(_, ids) => ids,
        }
    }

    /// The terms that this one is computed from, to be changed.
    pub fn operands_mut(&mut self) -> &mut [TermId] {
        match &mut self.kind {
            TermKind::Load(_) | TermKind::Index(_) | TermKind::Constant(_) => &mut [],
            TermKind::Unary(_, id) | TermKind::Lookup(_, id) => std::slice::from_mut(id),
            TermKind::Convert(id) | TermKind::Bitcast(id) => std::slice::from_mut(id),
            TermKind::Binary(_, ids) | TermKind::Compare(_, ids) => ids,
            TermKind::Select(ids) => ids,
            TermKind::Threefry(_, ids) => ids,
        }
    }

    /// The access of a `Load`.
    pub fn load(&self) -> Option<&Access> {
        self.access().filter(|_| matches!(self.kind, TermKind::Load(_)))
    }

    /// The access of a `Load` or a `Lookup`.
    pub fn read(&self) -> Option<&Access> {
        self.access().filter(|_| !matches!(self.kind, TermKind::Index(_)))
    }

    /// The access of a `Load`, a `Lookup` or an `Index`.
    pub fn access(&self) -> Option<&Access> {
        match &self.kind {
            TermKind::Load(access) | TermKind::Lookup(access, _) | TermKind::Index(access) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// A rough measure of the work for one element, in cheap instructions.
    pub fn cost(&self) -> usize {
        use Unary::*;
        match self.kind {
            TermKind::Constant(_) => 0,
            TermKind::Unary(Sqrt | Rsqrt, _) | TermKind::Binary(Binary::Div, _) => 4,
            TermKind::Unary(Exp | Expm1 | Log | Log1p | Logistic | Tanh | Erf | ErfInv, _) => 10,
            TermKind::Unary(Sin | Cos, _) | TermKind::Threefry(..) | TermKind::Lookup(..) => 16,
            TermKind::Unary(Cbrt | Tan, _) | TermKind::Binary(Binary::Rem | Binary::Atan2, _) => 20,
            TermKind::Binary(Binary::Pow, _) => 40,
            _ => 1,
        }
    }
}

/// Where the values of a term go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sink {
    /// The term that is written.
    pub term: TermId,
    /// Where it is written, with the term's element type.
    pub target: Access,
    /// Combines the values along the axes on which the target has stride zero.
    pub reduction: Option<Reduction>,
    /// A buffer that may be the same memory as the target's. The nest loads it only at the target's
    /// offset and strides, and sees the old values. The sink must not reduce.
    pub overwrites: Option<usize>,
}

impl Sink {
    /// A sink that writes each value to its own element.
    pub fn new(term: TermId, target: Access) -> Self {
        Self { term, target, reduction: None, overwrites: None }
    }
}

/// A perfect loop nest, which evaluates its terms at every point and passes some to its sinks.
///
/// All reductions of a nest are over the same axes. No element is written by two sinks, or both
/// written and loaded, except as [`Sink::overwrites`] allows.
#[derive(Clone, Debug, Default)]
pub struct Nest {
    /// The trip counts.
    pub extents: Extents,
    /// The values, each after its operands.
    pub terms: Vec<Term>,
    /// The results.
    pub sinks: Vec<Sink>,
    /// The buffers, read or written, that are expected to be in no cache.
    pub uncached: Vec<usize>,
}

impl Nest {
    /// Adds a term, unless an equal one is there already.
    pub fn push(&mut self, element: ElementType, kind: TermKind) -> TermId {
        let term = Term { element, kind };
        self.terms.iter().position(|other| *other == term).unwrap_or_else(|| {
            self.terms.push(term);
            self.terms.len() - 1
        })
    }

    /// Adds the terms of another nest with the same extents, and returns their new positions.
    /// `known` may give a position that stands for a term already.
    pub fn absorb(
        &mut self,
        terms: Vec<Term>,
        known: impl Fn(&Term) -> Option<TermId>,
    ) -> Vec<TermId> {
        let mut positions = Vec::with_capacity(terms.len());
        for mut term in terms {
            term.operands_mut().iter_mut().for_each(|id| *id = positions[*id]);
            positions.push(known(&term).unwrap_or_else(|| self.push(term.element, term.kind)));
        }
        positions
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.extents.iter().fold(1, |points, &extent| points.saturating_mul(extent))
    }

    /// A rough measure of the whole work, in cheap instructions on one element.
    pub fn cost(&self) -> usize {
        self.points().saturating_mul(self.cost_per_point())
    }

    pub(super) fn cost_per_point(&self) -> usize {
        self.terms.iter().map(Term::cost).sum::<usize>() + self.sinks.len()
    }

    /// Whether the reductions run over `axis`.
    pub fn reduces(&self, axis: usize) -> bool {
        let reduces = |sink: &Sink| sink.reduction.is_some() && sink.target.strides[axis] == 0;
        self.sinks.iter().any(reduces)
    }

    /// The accesses of the loads and lookups.
    pub fn reads(&self) -> impl Iterator<Item = &Access> {
        self.terms.iter().filter_map(Term::read)
    }

    /// The accesses of the loads and sinks, each with the size of its elements.
    pub fn memory_accesses(&self) -> impl Iterator<Item = (&Access, usize)> {
        let loads = self.terms.iter().filter_map(|term| Some((term.load()?, term.element.size())));
        loads.chain(
            self.sinks.iter().map(|sink| (&sink.target, self.terms[sink.term].element.size())),
        )
    }

    /// The accesses of all terms and sinks.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        let targets = self.sinks.iter().map(|sink| &sink.target);
        self.terms.iter().filter_map(Term::access).chain(targets)
    }

    /// The accesses of all terms and sinks, to be changed.
    pub fn accesses_mut(&mut self) -> impl Iterator<Item = &mut Access> {
        let terms = self.terms.iter_mut().filter_map(|term| match &mut term.kind {
            TermKind::Load(access) | TermKind::Lookup(access, _) | TermKind::Index(access) => {
                Some(access)
            }
            _ => None,
        });
        terms.chain(self.sinks.iter_mut().map(|sink| &mut sink.target))
    }

    /// Removes an axis, leaving its index at zero.
    pub fn remove_axis(&mut self, axis: usize) {
        self.extents.remove(axis);
        for access in self.accesses_mut() {
            access.strides.remove(axis);
        }
    }

    /// Removes the axes of extent one, and joins neighbours that every access walks as one.
    pub fn collapse(&mut self) {
        for axis in (0..self.extents.len()).rev() {
            let inner = self.extents.get(axis + 1).map(|&extent| extent as isize);
            let continues = |access: &Access| {
                inner.is_some_and(|inner| access.strides[axis] == inner * access.strides[axis + 1])
            };
            if self.extents[axis] == 1 {
                self.remove_axis(axis);
            } else if inner.is_some() && self.accesses().all(continues) {
                self.extents[axis + 1] *= self.extents[axis];
                self.remove_axis(axis);
            }
        }
    }
}
