//! The rules that give an operation's shape, as `const fn`s.
//!
//! The tracer applies them to numbers. The compile-time check applies them to lengths of which
//! some are *names*, or multiples of them. These are the highest values of `usize`: one for each
//! binding that the [`Solver`] has, then as many for twice each name, and so on. A multiple is never 0.
//! A rule reports a conflict only if no lengths for the names could avoid it.
//!
//! The compiler interprets this code and inlines nothing, so even `len` has a cost in a loop.

use crate::shape::Dims;

/// A length of which nothing is known, not even that it equals another such. It is the first name.
pub(crate) const UNKNOWN: usize = usize::MAX;

const LARGEST_FACTOR: usize = 1024;

/// `for` over a range, which a `const fn` cannot use. The body may `continue`.
macro_rules! each {
    ($index:ident in $start:expr, $end:expr => $body:block) => {{
        let (mut next, end) = ($start, $end);
        while next < end {
            let $index = next;
            next += 1;
            $body
        }
    }};
}

pub(crate) use each;

/// A module whose functions the compile-time check follows. Each holds its own as `__JAX_LIBRARY`.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Library {
    Jnp,
    Lax,
    Linalg,
    Nn,
    Random,
    /// Any other module.
    Unknown,
}

/// Why operands do not fit.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Conflict {
    Lengths(usize, usize),
    /// Lengths that differ, of which neither is 1.
    Broadcast(usize, usize),
    Ranks(usize, usize),
    /// Numbers of elements.
    Sizes(usize, usize),
    /// A number of elements, and what it would have to be a multiple of.
    Indivisible(usize, usize),
    NoAxis(i128),
    /// More indices than axes.
    Indices(usize),
    DTypes,
    Other(&'static str),
}

/// Applies rules. Each appends to the result, and the first conflict is kept.
pub(crate) struct Solver<'a> {
    /// What each name is known to equal, or [`UNKNOWN`].
    bindings: &'a mut [usize],
    name_count: usize,
    /// Any higher length is a name or a multiple of one.
    highest_number: usize,
    /// Whether lengths that have to be equal are remembered as equal.
    pub learns: bool,
    pub conflict: Option<Conflict>,
    result: &'a mut [usize],
    rank: usize,
}

/// Applies a rule to plain numbers. Its result has at most `rank` axes.
pub(crate) fn apply(rank: usize, rule: impl FnOnce(&mut Solver<'_>)) -> Result<Dims, Conflict> {
    let mut result = Dims::from_elem(0, rank);
    let mut solver = Solver::new(&mut [], &mut result);
    rule(&mut solver);
    let Solver { conflict, rank, .. } = solver;
    result.truncate(rank);
    conflict.map_or(Ok(result), Err)
}

/// As [`apply`], for a rule that has no conflicts.
pub(crate) fn shape(rank: usize, rule: impl FnOnce(&mut Solver<'_>)) -> Dims {
    apply(rank, rule).expect("the rule fits every operand")
}

/// `axis` counted from the start, if it is one of `rank` axes.
pub(crate) const fn axis(axis: i128, rank: usize) -> Option<usize> {
    let wrapped = if axis < 0 { axis + rank as i128 } else { axis };
    if 0 <= wrapped && wrapped < rank as i128 { Some(wrapped as usize) } else { None }
}

pub(crate) const fn contains(mut axes: &[usize], axis: usize) -> bool {
    while let [first, rest @ ..] = axes {
        if *first == axis {
            return true;
        }
        axes = rest;
    }
    false
}

impl<'a> Solver<'a> {
    pub const fn new(bindings: &'a mut [usize], result: &'a mut [usize]) -> Self {
        let name_count = bindings.len();
        let highest_number = UNKNOWN - name_count * LARGEST_FACTOR;
        Self { bindings, name_count, highest_number, learns: true, conflict: None, result, rank: 0 }
    }

    /// The number that `length` is known to be, or else the name that stands for all its equals.
    pub const fn resolve(&self, length: usize) -> usize {
        if length <= self.highest_number {
            return length;
        }
        match self.bindings[(UNKNOWN - length) % self.name_count] {
            UNKNOWN => length,
            bound => self.resolve(self.multiple(self.factored(length).0, bound)),
        }
    }

    /// Whether `length` is a name or a multiple of one.
    const fn is_name(&self, length: usize) -> bool {
        length > self.highest_number
    }

    /// A length as a number times a name, or times 1.
    pub const fn factored(&self, length: usize) -> (usize, usize) {
        if length <= self.highest_number {
            return (length, 1);
        }
        let offset = UNKNOWN - length;
        (offset / self.name_count + 1, UNKNOWN - offset % self.name_count)
    }

    pub const fn multiple(&self, factor: usize, length: usize) -> usize {
        if factor == 1 {
            return length;
        }
        let (own, name) = self.factored(length);
        match own.saturating_mul(factor) {
            product if name == 1 => product,
            product @ 1..=LARGEST_FACTOR if name != UNKNOWN => {
                name - (product - 1) * self.name_count
            }
            _ => UNKNOWN,
        }
    }

    /// `length / divisor`, which must leave nothing over.
    pub const fn divide(&mut self, length: usize, divisor: usize) -> usize {
        let (factor, name) = self.factored(self.resolve(length));
        if factor.is_multiple_of(divisor) {
            return self.multiple(factor / divisor, name);
        } else if name == 1 {
            self.refuse(Conflict::Indivisible(factor, divisor));
        }
        UNKNOWN
    }

    pub const fn number(&self, length: usize) -> Option<usize> {
        let length = self.resolve(length);
        if self.is_name(length) { None } else { Some(length) }
    }

    pub const fn refuse(&mut self, conflict: Conflict) {
        if self.conflict.is_none() {
            self.conflict = Some(conflict);
        }
    }

    pub const fn push(&mut self, length: usize) {
        self.result[self.rank] = length;
        self.rank += 1;
    }

    pub const fn extend(&mut self, mut lengths: &[usize]) {
        while let [first, rest @ ..] = lengths {
            self.push(*first);
            lengths = rest;
        }
    }

    /// How many axes the result has so far.
    pub const fn rank(&self) -> usize {
        self.rank
    }

    /// The buffer of the result, and how much of it that is. The next rule starts a new result.
    pub const fn take(&mut self) -> (&[usize], usize) {
        let rank = self.rank;
        self.rank = 0;
        (self.result, rank)
    }

    /// Requires two lengths to be equal, and returns the one of which more is known.
    pub const fn equal(&mut self, a: usize, b: usize) -> usize {
        if a == b {
            return a;
        }
        let (left, right) = (self.resolve(a), self.resolve(b));
        // A number is lower than any name, a multiple than a plain name, and that than `UNKNOWN`.
        let (kept, firmer, vaguer) =
            if left <= right { (a, left, right) } else { (b, right, left) };
        if left == right || vaguer == UNKNOWN {
            return kept;
        }
        let ((size, other), (factor, name)) = (self.factored(firmer), self.factored(vaguer));
        if name == other || (other == 1 && !size.is_multiple_of(factor)) {
            self.refuse(Conflict::Lengths(left, right));
        } else if self.learns && size.is_multiple_of(factor) {
            self.bindings[UNKNOWN - name] = self.multiple(size / factor, other);
        }
        kept
    }

    const fn may_be_one(&self, length: usize) -> bool {
        self.factored(length).0 == 1
    }

    /// NumPy's broadcasting.
    pub const fn broadcast(&mut self, a: &[usize], b: &[usize]) {
        let (a_rank, b_rank) = (a.len(), b.len());
        let rank = if a_rank > b_rank { a_rank } else { b_rank };
        each!(i in 0, rank => {
            let a = if i + a_rank < rank { 1 } else { a[i + a_rank - rank] };
            let b = if i + b_rank < rank { 1 } else { b[i + b_rank - rank] };
            if a == b || b == 1 {
                self.push(a);
                continue;
            }
            let (left, right) = (self.resolve(a), self.resolve(b));
            let length = match (left, right) {
                (_, 1) => a,
                (1, _) => b,
                _ if left == right => a,
                // A name that may be 1 says nothing of the other length.
                _ if self.may_be_one(left) => if self.may_be_one(right) { UNKNOWN } else { b },
                _ if self.may_be_one(right) => a,
                _ if self.is_name(left) || self.is_name(right) => self.equal(a, b),
                _ => {
                    self.refuse(Conflict::Broadcast(left, right));
                    a
                }
            };
            self.push(length);
        });
    }

    /// The last axis of `x`, and the axis of `y` that a product sums it against.
    pub const fn inner_axes(&mut self, x: &[usize], y: &[usize]) -> (usize, usize) {
        let ([.., columns], [.., rows, _] | [rows]) = (x, y) else {
            self.refuse(Conflict::Other("the operands must have an axis"));
            return (0, 0);
        };
        self.equal(*columns, *rows);
        (x.len() - 1, if let [_, _, _, ..] = y { y.len() - 2 } else { 0 })
    }

    /// Drops `axes`, or leaves them with length 1 if they are to be kept.
    pub const fn reduce(&mut self, shape: &[usize], axes: &[usize], keep: bool) {
        each!(axis in 0, shape.len() => {
            if !contains(axes, axis) {
                self.push(shape[axis]);
            } else if keep {
                self.push(1);
            }
        });
    }

    /// Adds axes of length 1 at distinct positions of the result.
    pub const fn expand(&mut self, shape: &[usize], axes: &[usize]) {
        let mut taken = 0;
        each!(axis in 0, shape.len() + axes.len() => {
            let is_new = contains(axes, axis);
            self.push(if is_new { 1 } else { shape[taken] });
            taken += !is_new as usize;
        });
    }

    /// Reorders the axes by distinct ones.
    pub const fn permute(&mut self, shape: &[usize], permutation: &[usize]) {
        if permutation.len() != shape.len() {
            return self.refuse(Conflict::Ranks(shape.len(), permutation.len()));
        }
        each!(i in 0, shape.len() => { self.push(shape[permutation[i]]) });
    }

    /// Requires one shape, but for `joined`, along which the lengths add up.
    pub const fn join(&mut self, a: &[usize], b: &[usize], joined: Option<usize>) {
        if a.len() != b.len() {
            return self.refuse(Conflict::Ranks(a.len(), b.len()));
        }
        each!(axis in 0, a.len() => {
            let length = match (joined, self.number(a[axis]), self.number(b[axis])) {
                (Some(joined), Some(a), Some(b)) if joined == axis => a.saturating_add(b),
                (Some(joined), ..) if joined == axis => UNKNOWN,
                _ => self.equal(a[axis], b[axis]),
            };
            self.push(length);
        });
    }

    /// The lengths `asked`, of which the one at `inferred` is whatever keeps the size of `shape`.
    pub const fn reshape(&mut self, shape: &[usize], asked: &[usize], inferred: Option<usize>) {
        let (size, unmatched, name) = self.factors(shape, asked, None);
        let (rest, unmatched_rest, _) = self.factors(asked, shape, inferred);
        let mut length = UNKNOWN;
        match inferred {
            _ if unmatched_rest > 0 => {}
            // A name on both sides may be 0, and then any other lengths keep the size.
            None if size != rest && !self.has_name(shape) => {
                self.refuse(Conflict::Sizes(size, rest));
            }
            None => {}
            Some(_) if unmatched == 1 && size == rest => length = name,
            Some(_) if unmatched > 0 => {}
            Some(_) if rest > 0 && size % rest == 0 => length = size / rest,
            Some(_) => self.refuse(Conflict::Indivisible(size, rest)),
        }
        each!(axis in 0, asked.len() => {
            self.push(if matches!(inferred, Some(own) if own == axis) { length } else { asked[axis] });
        });
    }

    const fn has_name(&self, shape: &[usize]) -> bool {
        self.factors(shape, &[], None).1 > 0
    }

    /// The product of the numbers in `shape`, how many of its names are not cancelled by those in
    /// `other`, and the last of these. The axis `skipped` does not count.
    const fn factors(
        &self,
        shape: &[usize],
        other: &[usize],
        skipped: Option<usize>,
    ) -> (usize, usize, usize) {
        let (mut product, mut unmatched, mut name) = (1usize, 0, UNKNOWN);
        each!(axis in 0, shape.len() => {
            let length = self.resolve(shape[axis]);
            if matches!(skipped, Some(skipped) if skipped == axis) {
                continue;
            } else if !self.is_name(length) {
                product = product.saturating_mul(length);
            } else if length == UNKNOWN
                || self.count(shape.split_at(axis).0, length) >= self.count(other, length)
            {
                (unmatched, name) = (unmatched + 1, shape[axis]);
            }
        });
        (product, unmatched, name)
    }

    const fn count(&self, shape: &[usize], name: usize) -> usize {
        let mut count = 0;
        each!(axis in 0, shape.len() => { count += (self.resolve(shape[axis]) == name) as usize });
        count
    }
}
