//! Finds when a variable that starts as a literal has to become an array.
//!
//! After `let mut total = 0.0`, a statement that assigns `total` needs an array if a traced
//! condition decides whether the assignment runs, or if an array flows into it. Only types can say,
//! and the variable's own type must be settled before the statement is checked. So a lift lists
//! *evidence*: parts of the statement that can be typed ahead of it, in code that never runs.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use syn::{Expr, Pat, Stmt, UnOp};

use super::{Construct, Declared, Facts, Node, ScopeId, VariableId};
use crate::syntax::{self, without_parentheses};

/// Shadows a variable with an array if any of the evidence is traced.
pub struct Lift {
    pub variable: VariableId,
    pub evidence: Vec<Evidence>,
}

pub struct Evidence {
    /// The declarations inside the statement that `subject` needs, in order.
    pub bindings: Vec<(Pat, Replayed)>,
    pub subject: Replayed,
}

#[derive(Clone, Copy)]
pub struct Replayed {
    pub expr: Node,
    /// Whether it is the header of a `for`.
    pub iterated: bool,
}

/// Where the variables of a pattern get their values.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pattern: &'a Pat,
    pub expr: &'a Expr,
    pub iterated: bool,
}

impl<'a> Origin<'a> {
    pub fn matching(pattern: &'a Pat, expr: &'a Expr) -> Self {
        Self { pattern, expr, iterated: false }
    }

    pub fn iterating(pattern: &'a Pat, expr: &'a Expr) -> Self {
        Self { pattern, expr, iterated: true }
    }
}

/// The syntax behind the facts, kept until the lifts are planned.
#[derive(Default)]
pub(super) struct Sources<'a> {
    /// For each scope, its expression.
    pub scopes: Vec<Option<&'a Expr>>,
    /// For each use that assigns, its scope and its value.
    pub assignments: HashMap<usize, (ScopeId, Option<&'a Expr>)>,
    /// The uses inside each expression.
    pub uses: HashMap<Node, Range<usize>>,
    /// For each variable, its origin and the part of that which is its own value.
    variables: Vec<(Option<Origin<'a>>, Option<&'a Expr>)>,
    statements: Vec<Statement>,
}

struct Statement {
    node: Node,
    /// The variables that its block has declared so far.
    siblings: Vec<VariableId>,
    /// Variables from here on are declared inside it.
    first_variable: VariableId,
    uses: Range<usize>,
}

impl<'a> Sources<'a> {
    pub fn declare(&mut self, origin: Option<Origin<'a>>, value: Option<&'a Expr>) {
        self.variables.push((origin, value));
    }

    pub fn statement(
        &mut self,
        statement: &Stmt,
        siblings: Vec<VariableId>,
        first_variable: VariableId,
        uses: Range<usize>,
    ) {
        self.statements.push(Statement {
            node: Node::of(statement),
            siblings,
            first_variable,
            uses,
        });
    }

    pub fn plan_lifts(&self, facts: &mut Facts) {
        for statement in &self.statements {
            let mut lifts = Vec::new();
            for &variable in &statement.siblings {
                let mut search = Search::new(facts, self, statement);
                if search.is_unsettled(variable) {
                    search.variable(variable);
                    lifts.push(Lift { variable, evidence: search.evidence });
                }
            }
            lifts.retain(|lift| !lift.evidence.is_empty());
            for evidence in lifts.iter().flat_map(|lift| &lift.evidence) {
                facts.replayed.insert(evidence.subject.expr);
                facts.replayed.extend(evidence.bindings.iter().map(|(_, value)| value.expr));
            }
            facts.lifts.insert(statement.node, lifts);
        }
    }
}

/// Methods of numbers and arrays alike, whose result is an array if their receiver is.
const NUMERIC_METHODS: [&str; 16] = [
    "abs", "all", "any", "clone", "cos", "exp", "ln", "log", "max", "mean", "min", "powi", "sin",
    "sqrt", "sum", "tanh",
];

/// Gathers the evidence for one variable in one statement.
struct Search<'s, 'a> {
    facts: &'s Facts,
    sources: &'s Sources<'a>,
    statement: &'s Statement,
    seen_variables: HashSet<VariableId>,
    seen_scopes: HashSet<ScopeId>,
    evidence: Vec<Evidence>,
}

impl<'s, 'a> Search<'s, 'a> {
    fn new(facts: &'s Facts, sources: &'s Sources<'a>, statement: &'s Statement) -> Self {
        let (seen_variables, seen_scopes) = Default::default();
        Self { facts, sources, statement, seen_variables, seen_scopes, evidence: Vec::new() }
    }

    fn assignments(&self, variable: VariableId) -> Vec<(ScopeId, Option<&'a Expr>)> {
        let uses = self.facts.variables[variable].uses.iter();
        let uses = uses.filter(|index| self.statement.uses.contains(index));
        uses.filter_map(|index| self.sources.assignments.get(index).copied()).collect()
    }

    /// Whether the statement may yet turn the variable from a number into an array.
    fn is_unsettled(&self, id: VariableId) -> bool {
        let variable = &self.facts.variables[id];
        variable.mutable
            && variable.declared == Declared::Number
            && !self.assignments(id).is_empty()
    }

    fn variable(&mut self, id: VariableId) {
        if !self.seen_variables.insert(id) {
            return;
        }
        match self.sources.variables[id] {
            _ if id < self.statement.first_variable => {}
            (_, Some(value)) => self.value(value),
            (Some(origin), None) if origin.iterated => self.replay(origin.expr, true),
            _ => {}
        }
        // The conditions around the statement have had their effect, and their names may be gone.
        let around = self.facts.variables[self.statement.siblings[0]].scope;
        let outermost = around.max(self.facts.variables[id].scope);
        for (scope, value) in self.assignments(id) {
            for scope in self.facts.enclosing(scope).into_iter().filter(|&s| s > outermost) {
                self.scope(scope);
            }
            value.into_iter().for_each(|value| self.value(value));
        }
    }

    /// Adds whatever can make `scope` traced.
    fn scope(&mut self, scope: ScopeId) {
        let this = &self.facts.scopes[scope];
        if this.construct == Construct::Function || !self.seen_scopes.insert(scope) {
            return;
        }
        match self.sources.scopes[scope].filter(|_| !this.host) {
            Some(Expr::If(branch)) => self.value(&branch.cond),
            Some(Expr::Binary(logical)) => self.value(&logical.left),
            Some(Expr::While(repeat)) => self.value(&repeat.cond),
            Some(Expr::ForLoop(repeat)) => self.replay(&repeat.expr, true),
            _ => {}
        }
        self.facts.deciders(scope).into_iter().for_each(|inner| self.scope(inner));
    }

    /// Adds whatever can make `expr` an array.
    fn value(&mut self, expr: &'a Expr) {
        let expr = without_parentheses(expr);
        let whole = self.facts.use_of(expr).filter(|used| used.place.is_whole());
        let named = whole.map(|used| used.place.variable);
        if let (Expr::Loop(_) | Expr::Block(_), Some(&scope)) =
            (expr, self.facts.scope_at.get(&Node::of(expr)))
        {
            self.scope(scope);
        }
        match expr {
            _ if syntax::is_literal(expr) => {}
            Expr::Binary(binary) => {
                [&binary.left, &binary.right].into_iter().for_each(|e| self.value(e))
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => self.value(&unary.expr),
            Expr::Cast(cast) => self.value(&cast.expr),
            Expr::Block(block) => {
                syntax::tail(&block.block).into_iter().for_each(|e| self.value(e))
            }
            Expr::If(branch) => {
                self.value(&branch.cond);
                syntax::tail(&branch.then_branch).into_iter().for_each(|tail| self.value(tail));
                branch.else_branch.iter().for_each(|(_, other)| self.value(other));
            }
            Expr::Match(choice) => choice.arms.iter().for_each(|arm| self.value(&arm.body)),
            Expr::Let(_) => {}
            _ if self.bindings(expr).is_some() => self.replay(expr, false),
            Expr::Index(index) => self.value(&index.expr),
            Expr::MethodCall(call) if NUMERIC_METHODS.contains(&&*call.method.to_string()) => {
                self.value(&call.receiver);
            }
            _ => {
                // An earlier statement may have lifted it already.
                if named.is_some_and(|id| id < self.statement.first_variable) {
                    let subject = Replayed { expr: Node::of(expr), iterated: false };
                    self.evidence.push(Evidence { bindings: Vec::new(), subject });
                }
                named.into_iter().for_each(|id| self.variable(id));
            }
        }
    }

    fn replay(&mut self, expr: &'a Expr, iterated: bool) {
        let subject = Replayed { expr: Node::of(expr), iterated };
        let Some(needed) = self.bindings(expr) else { return };
        let mut origins: Vec<_> =
            needed.iter().filter_map(|&id| self.sources.variables[id].0).collect();
        origins.dedup_by_key(|origin| Node::of(origin.pattern));
        let bindings = origins.iter().map(|origin| {
            let value = Replayed { expr: Node::of(origin.expr), iterated: origin.iterated };
            (origin.pattern.clone(), value)
        });
        self.evidence.push(Evidence { bindings: bindings.collect(), subject });
    }

    /// The statement's own variables that `expr` needs, or `None` if it cannot be typed ahead.
    fn bindings(&self, expr: &'a Expr) -> Option<BTreeSet<VariableId>> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![expr]);
        while let Some(expr) = pending.pop() {
            // The type of a counting range does not depend on its bounds.
            if self.facts.counters.contains(&Node::of(expr)) {
                continue;
            }
            let needs_context = |inner: &Expr| {
                syntax::is_exit(inner)
                    || (self.facts.scope_at.contains_key(&Node::of(inner))
                        && !matches!(inner, Expr::Closure(_)))
            };
            if syntax::contains(expr, &needs_context) || syntax::borrowed_element(expr).is_some() {
                return None;
            }
            let uses = self.sources.uses.get(&Node::of(expr)).cloned();
            let uses =
                uses.or_else(|| self.facts.use_at.get(&Node::of(expr)).map(|&i| i..i + 1))?;
            for used in &self.facts.uses[uses.clone()] {
                let id = used.place.variable;
                let is_own = |&index: &usize| uses.contains(&index);
                let is_declared_inside = |origin: Origin| {
                    id >= self.statement.first_variable
                        && uses.start < self.sources.uses[&Node::of(origin.expr)].end
                };
                match self.sources.variables[id].0 {
                    Some(origin) if is_declared_inside(origin) => {}
                    _ if self.is_unsettled(id) => return None,
                    _ if id < self.statement.first_variable => {}
                    Some(origin) if needed.insert(id) => pending.push(origin.expr),
                    Some(_) => {}
                    // A parameter of a closure inside `expr`.
                    None if self.facts.variables[id].uses.iter().all(is_own)
                        && syntax::contains(expr, &|e| matches!(e, Expr::Closure(_))) => {}
                    None => return None,
                }
            }
        }
        Some(needed)
    }
}
