//! What the rewrite has to know before it starts: which name is which variable, how each is used,
//! and where each `return`, `break` and `continue` goes.
//!
//! Nothing here knows a type. Every answer must hold whether a value turns out to be an array or not.

mod cells;
mod collect;
mod lift;
mod patterns;
mod reuse;
mod scopes;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{Expr, Ident, Member};

use crate::syntax;
pub use cells::{Cell, Typing};
pub use collect::analyse;
pub use lift::{Evidence, Lift, Replayed};
pub use patterns::destructure;
pub use reuse::Reuse;

/// Names a node of the syntax tree by its address. The rewrite edits the analysed tree in place,
/// and looks a node up before it replaces it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node(usize);

impl Node {
    pub fn of<T>(node: &T) -> Self {
        Self(std::ptr::from_ref(node).addr())
    }
}

pub type VariableId = usize;
pub type ScopeId = usize;

#[derive(Default)]
pub struct Facts {
    pub variables: Vec<Variable>,
    pub scopes: Vec<Scope>,
    /// In the order of evaluation.
    pub uses: Vec<Use>,
    pub exits: Vec<Exit>,
    /// The use that a place expression is.
    pub use_at: HashMap<Node, usize>,
    /// The scope that an expression opens.
    pub scope_at: HashMap<Node, ScopeId>,
    pub exit_at: HashMap<Node, usize>,
    /// How each `a[i]`, and each field or dereference of one, is used.
    pub indexed: HashMap<Node, Access>,
    /// The uses by which each `move` closure takes whole variables.
    pub moved_into: HashMap<Node, Vec<usize>>,
    /// The literals that may have to become arrays before each statement.
    pub lifts: HashMap<Node, Vec<Lift>>,
    /// The headers of the `for` loops that count in the program.
    pub counters: HashSet<Node>,
    /// The expressions that some lift repeats.
    pub replayed: HashSet<Node>,
    /// Where a macro that the body defines names a variable that can change.
    pub changeable_in_macros: Vec<Ident>,
    stretches: Vec<Stretch>,
}

pub struct Variable {
    pub name: Ident,
    scope: ScopeId,
    /// The innermost stretch around the declaration.
    stretch: Option<usize>,
    /// Indices into [`Facts::uses`].
    uses: Vec<usize>,
    pub is_argument: bool,
    pub mutable: bool,
    pub declared: Declared,
    pub cell: Option<Cell>,
    pub typing: Typing,
    /// Whether it may be, or hold, a `&mut`.
    may_alias: bool,
    /// Whether it is a `mut` parameter that is called, and so may change the caller's state.
    calls_out: bool,
}

/// What a declaration shows of a variable's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    /// Arithmetic on literals, with no type written.
    Number,
    /// A shared reference or a primitive.
    Copy,
    /// The result of a comparison.
    Comparison,
    /// `let x;`
    Deferred,
    /// A closure's parameter with no type written.
    Parameter,
    /// The parameter of a closure that has no callee to give it a type, or arithmetic on one.
    Unknown,
    Other,
}

/// A variable with fields and dereferences applied.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub variable: VariableId,
    steps: Vec<Step>,
}

#[derive(Clone)]
enum Step {
    Field(Member),
    Deref,
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Field(Member::Named(a)), Self::Field(Member::Named(b))) => a == b,
            (Self::Field(Member::Unnamed(a)), Self::Field(Member::Unnamed(b))) => a == b,
            (Self::Deref, Self::Deref) => true,
            _ => false,
        }
    }
}

impl Place {
    fn contains(&self, other: &Self) -> bool {
        self.variable == other.variable && other.steps.starts_with(&self.steps)
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }

    /// Whether it may be the `x.at` of `x.at[i]`, which is no field.
    pub fn may_be_update(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Field(Member::Named(field))) if field == "at")
    }

    pub fn is_whole(&self) -> bool {
        self.steps.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Value,
    Borrow,
    /// As a method's receiver, a callee or a macro's argument, where only types tell whether it changes.
    Receiver,
    BorrowMut,
    Assign,
}

pub struct Use {
    pub place: Place,
    pub access: Access,
    /// The variable's name as written here.
    pub name: Ident,
    stretch: Option<usize>,
}

impl ToTokens for Use {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (name, span) = (&self.name, self.name.span());
        tokens.extend(self.place.steps.iter().fold(quote_spanned!(span=> #name), |base, step| {
            match step {
                Step::Field(member) => quote_spanned!(span=> #base.#member),
                Step::Deref => quote_spanned!(syntax::generated(span)=> (*#base)),
            }
        }));
    }
}

/// A construct that the rewrite takes apart, because it may be traced or be left by a traced exit.
pub struct Scope {
    pub construct: Construct,
    pub parent: Option<ScopeId>,
    pub span: Span,
    /// Whether the syntax alone says that its condition or iterator stays on the host.
    pub host: bool,
    /// Whether an exit or a panic can cut it short.
    pub interrupted: bool,
    label: Option<Ident>,
    uses: Range<usize>,
    /// Variables from here on are declared inside it, or after it.
    first_variable: VariableId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Construct {
    /// A function's or a closure's body.
    Function,
    /// An `if`, or an `&&` or `||` whose right side must not run needlessly.
    Branch,
    For,
    While,
    Loop,
    /// A labelled block.
    Block,
}

pub struct Exit {
    pub from: ScopeId,
    pub target: ScopeId,
    pub is_continue: bool,
    /// The variables that other declarations hide at the exit.
    pub hidden: Vec<VariableId>,
}

/// A run of uses that matters for deciding which use of a value is its last.
struct Stretch {
    role: Role,
    parent: Option<usize>,
    uses: Range<usize>,
}

enum Role {
    /// One of the alternatives of the `if` or `match` at this node.
    Arm(Node),
    /// Nothing after it runs once it has begun.
    Returns,
    /// The right side of an assignment to the place.
    Replaces(Place),
    Repeats,
    Closure {
        is_move: bool,
        /// The variable that it initialises.
        named: Option<VariableId>,
    },
}

impl Facts {
    /// The use that `expr` is, if it is a place.
    pub fn use_of(&self, expr: &Expr) -> Option<&Use> {
        self.use_at.get(&Node::of(expr)).map(|&index| &self.uses[index])
    }

    /// The variable that `expr` names.
    pub fn variable_at(&self, expr: &Expr) -> Option<&Variable> {
        let used = self.use_of(expr)?;
        used.place.is_whole().then(|| &self.variables[used.place.variable])
    }

    /// Whether `expr` is arithmetic on a variable whose type Rust will infer only later.
    fn has_unknown_type(&self, expr: &Expr) -> bool {
        match syntax::without_parentheses(expr) {
            Expr::Binary(sides) => {
                self.has_unknown_type(&sides.left) || self.has_unknown_type(&sides.right)
            }
            Expr::Unary(unary) => self.has_unknown_type(&unary.expr),
            other => self.variable_at(other).is_some_and(|v| v.declared == Declared::Unknown),
        }
    }

    /// Whether `expr` is a number whose type Rust may not have settled.
    pub fn is_number(&self, expr: &Expr) -> bool {
        let is_number = |variable: &Variable| variable.declared == Declared::Number;
        syntax::is_arithmetic_on(expr, &|expr| {
            syntax::is_literal(expr) || self.variable_at(expr).is_some_and(is_number)
        })
    }
}
