//! Gives unsuffixed integer literals the types that Rust would infer.
//!
//! Rust infers nothing through an array, so a literal that becomes one would be an `i32` whatever
//! its later uses say. `walk` follows Rust's rule, that arithmetic, comparison, assignment and the
//! arms of a branch join integers of one type, and `unify` keeps the classes that this makes. A type
//! that is written somewhere becomes a suffix. Any other is left to Rust, by way of [`Ties`].
//! Where a class goes through code that `walk` does not know, the trace checks that it is an `i32`.

mod unify;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use proc_macro2::Span;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Lit, LitInt, Pat};

use crate::analysis::Node;
use unify::{Class, Constraints, ValueId};

/// A generated variable whose type Rust infers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tie {
    /// The type of the literals of a class.
    Width { class: Class, is_negated: bool },
    /// Whether a value is an integer. Arithmetic with one that is not says nothing of any literal.
    Gate(ValueId),
}

/// A value whose type only Rust can see, such as a constant, a field or the result of a call.
#[derive(Default)]
pub struct Witness {
    pub is_borrowed: bool,
    pub gate: Option<Tie>,
    /// The widths that have its type, each if the values behind some gates are integers too.
    pub meetings: Vec<(Tie, Vec<Tie>)>,
}

#[derive(Default)]
pub struct Ties {
    /// By the body of the function or closure that declares them.
    pub declared: HashMap<Node, Vec<Tie>>,
    pub literals: HashMap<Node, Tie>,
    pub witnesses: HashMap<Node, Witness>,
    /// A literal of each class that Rust may give a type by a way that only it can see.
    pub assumed: Vec<Span>,
    /// The integer types that the body casts to.
    pub casts: BTreeSet<String>,
}

impl Ties {
    /// Adds suffixes to `body`, and returns what the other literals need.
    pub fn find(parameters: &[Pat], body: &mut Expr) -> Self {
        let found = walk::constraints(parameters, body);
        let mut suffixes = HashMap::new();
        let mut open = BTreeMap::<Class, Vec<_>>::new();
        for literal in &found.literals {
            let class = found.class(literal.class);
            match Vec::from_iter(&class.written)[..] {
                [] => open.entry(found.root(literal.class)).or_default().push(literal),
                [name] if name != "i32" && !(class.is_negated && name.starts_with('u')) => {
                    suffixes.insert(literal.digits, name.clone());
                }
                // A class that plain Rust could not type is left to promotion.
                _ => {}
            }
        }
        let mut ties = Self { casts: found.casts.clone(), ..Self::default() };
        let doubtful =
            open.iter().filter(|&(&id, _)| found.class(id).is_variable && found.class(id).escapes);
        ties.assumed.extend(doubtful.map(|(_, literals)| literals[0].span));
        let met: HashSet<_> = found.meetings.iter().map(|(class, _)| found.root(*class)).collect();
        open.retain(|class, literals| {
            found.class(*class).is_liftable && (literals.len() > 1 || met.contains(class))
        });

        let mut homes = Homes { function: Node::of(body), bodies: BTreeMap::new() };
        let width = |class| Tie::Width { class, is_negated: found.class(class).is_negated };
        for (&class, literals) in &open {
            for literal in literals {
                ties.literals.insert(literal.signed, homes.used(width(class), literal.body));
            }
        }
        for (class, values) in &found.meetings {
            let class = found.root(*class);
            if open.contains_key(&class) {
                ties.meet(&found, width(class), values, &mut homes);
            }
        }
        for (tie, body) in homes.bodies {
            ties.declared.entry(body).or_default().push(tie);
        }
        Suffixes(suffixes).visit_expr_mut(body);
        ties
    }

    /// The last of `values` gives `width` its type, if the others are integers too.
    fn meet(&mut self, found: &Constraints, width: Tie, values: &[ValueId], homes: &mut Homes) {
        let (&last, earlier) = values.split_last().expect("a class meets some value");
        let body = found.values[last].body;
        let mut gates = Vec::new();
        for &id in earlier {
            self.witness(found, id).gate = Some(homes.used(Tie::Gate(id), found.values[id].body));
            gates.push(homes.used(Tie::Gate(id), body));
        }
        let meeting = (homes.used(width, body), gates);
        let meetings = &mut self.witness(found, last).meetings;
        if !meetings.contains(&meeting) {
            meetings.push(meeting);
        }
    }

    fn witness(&mut self, found: &Constraints, id: ValueId) -> &mut Witness {
        let witness = self.witnesses.entry(found.values[id].node).or_default();
        witness.is_borrowed |= found.values[id].is_borrowed;
        witness
    }
}

/// Where each tie is declared: in the one closure that uses it, which then captures nothing more
/// than its author wrote, or else in the function.
struct Homes {
    function: Node,
    bodies: BTreeMap<Tie, Node>,
}

impl Homes {
    fn used(&mut self, tie: Tie, body: Node) -> Tie {
        let home = self.bodies.entry(tie).or_insert(body);
        if *home != body {
            *home = self.function;
        }
        tie
    }
}

struct Suffixes(HashMap<Node, String>);

impl VisitMut for Suffixes {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match (self.0.get(&Node::of(expr)), expr) {
            (Some(suffix), Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. })) => {
                *literal = LitInt::new(&format!("{literal}_{suffix}"), literal.span());
            }
            (_, expr) => visit_mut::visit_expr_mut(self, expr),
        }
    }
}
