//! Gives unsuffixed integer literals the types that Rust would infer.
//!
//! Rust infers nothing through an array, so a literal that becomes one would be an `i32` whatever
//! its later uses say. This pass follows Rust's rule, that arithmetic, comparison and assignment
//! join integers of one type, through the variables that are visibly integers. A type that is
//! written somewhere becomes a suffix. Any other is left to Rust, by way of [`Ties`].

use std::collections::{BTreeSet, HashMap, HashSet};

use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, FnArg, Ident, Lit, LitInt, Pat, Signature, Stmt, UnOp};

use crate::analysis::Node;
use crate::syntax;

pub fn add_suffixes(signature: &Signature, body: &mut Block) {
    let mut walk = |solved| {
        let mut inference = Inference { solved, ..Inference::default() };
        for input in &signature.inputs {
            if let FnArg::Typed(typed) = input {
                let class = inference.named(syntax::type_name(&typed.ty));
                inference.declare(&typed.pat, class);
            }
        }
        inference.visit_block_mut(body);
        inference.solve()
    };
    // Both walks number the classes alike, so the second finds each literal's answer.
    let solved = walk(Vec::new());
    walk(solved);
}

/// Integers that must have one type, as a node of a union-find forest.
pub type Class = usize;

/// The classes with no written type that meet a value of unknown type, such as a constant, a field
/// or the result of a call.
#[derive(Default)]
pub struct Ties {
    /// By the body of the function or closure that has them, with whether each is negated.
    pub widths: HashMap<Node, Vec<(Class, bool)>>,
    pub literals: HashMap<Node, Class>,
    /// The class and the value that meet in each expression, and all those values.
    pub meetings: HashMap<Node, (Class, Node)>,
    pub met: HashSet<Node>,
}

impl Ties {
    pub fn find(parameters: &[Pat], body: &mut Expr) -> Self {
        let mut walk = Inference { body: Some(Node::of(body)), ..Inference::default() };
        parameters.iter().for_each(|pattern| walk.declare(pattern, None));
        walk.class(body);

        let roots = |classes: &[Class]| HashSet::from_iter(classes.iter().map(|&c| walk.root(c)));
        let [liftable, negated]: [HashSet<_>; 2] = [roots(&walk.liftable), roots(&walk.negated)];
        let literals = walk.literals.iter().map(|&(node, class)| (node, walk.root(class)));
        let with_literals: HashSet<_> = literals.clone().map(|(_, class)| class).collect();
        let (types, mut ties, mut open) = (walk.solve(), Self::default(), BTreeSet::new());
        for &(place, class, value) in &walk.meetings {
            let class = walk.root(class);
            if types[class].is_none() && liftable.contains(&class) && with_literals.contains(&class)
            {
                ties.meetings.insert(place, (class, value));
                ties.met.insert(value);
                open.insert(class);
            }
        }
        ties.literals = literals.filter(|(_, class)| open.contains(class)).collect();
        // A root is its class's first member, so the others are in the same body or inside it.
        for &class in &open {
            let body = walk.bodies[class].expect("the walk began in a body");
            ties.widths.entry(body).or_default().push((class, negated.contains(&class)));
        }
        ties
    }
}

#[derive(Default)]
struct Inference {
    parents: Vec<Class>,
    /// The classes whose type is written, and those that are negated.
    written: Vec<(Class, String)>,
    negated: Vec<Class>,
    /// The variables in scope, innermost last. One with no class may be anything.
    variables: Vec<(Ident, Option<Class>)>,
    solved: Vec<Option<String>>,
    /// The body of the innermost function or closure, now and where each class began.
    body: Option<Node>,
    bodies: Vec<Option<Node>>,
    /// The classes of variables and of branches, which may become arrays.
    liftable: Vec<Class>,
    /// The unsuffixed literals, each with its sign.
    literals: Vec<(Node, Class)>,
    /// Where a class meets a value that has none, and that value.
    meetings: Vec<(Node, Class, Node)>,
}

impl Inference {
    fn fresh(&mut self) -> Class {
        self.parents.push(self.parents.len());
        self.bodies.push(self.body);
        self.parents.len() - 1
    }

    fn named(&mut self, name: Option<String>) -> Option<Class> {
        let name =
            name.filter(|name| syntax::is_primitive(name) && name.starts_with(['i', 'u']))?;
        let class = self.fresh();
        self.written.push((class, name));
        Some(class)
    }

    fn root(&self, mut class: Class) -> Class {
        while self.parents[class] != class {
            class = self.parents[class];
        }
        class
    }

    fn join(&mut self, a: Option<Class>, b: Option<Class>) -> Option<Class> {
        let (a, b) = (self.root(a?), self.root(b?));
        self.parents[a.max(b)] = a.min(b);
        Some(a.min(b))
    }

    /// Joins the classes of two expressions that have one type if both are integers.
    fn unify(&mut self, place: Node, sides: [(&Expr, Option<Class>); 2]) -> Option<Class> {
        if let [(_, Some(class)), (value, None)] | [(value, None), (_, Some(class))] = sides {
            self.meet(place, class, value);
        }
        self.join(sides[0].1, sides[1].1)
    }

    /// The value's code will be repeated for its type, so it must have no control flow.
    fn meet(&mut self, place: Node, class: Class, value: &Expr) {
        let steers = |expr: &Expr| {
            syntax::is_exit(expr)
                || matches!(expr, Expr::Block(_) | Expr::If(_) | Expr::Match(_))
                || matches!(expr, Expr::ForLoop(_) | Expr::Loop(_) | Expr::While(_))
        };
        if !syntax::contains(value, &steers) {
            self.meetings.push((place, class, Node::of(value)));
        }
    }

    /// The type of each class. One that plain Rust could not type is left to promotion.
    fn solve(&self) -> Vec<Option<String>> {
        let mut types = vec![Vec::new(); self.parents.len()];
        self.written.iter().for_each(|(class, name)| types[self.root(*class)].push(name));
        for &class in &self.negated {
            let names = &mut types[self.root(class)];
            if names.iter().any(|name| name.starts_with('u')) {
                names.clear();
            }
        }
        let agreed = |names: &Vec<&String>| {
            names
                .first()
                .filter(|first| names.iter().all(|name| name == *first))
                .map(|name| name.to_string())
        };
        let types: Vec<_> = types.iter().map(agreed).collect();
        (0..types.len()).map(|class| types[self.root(class)].clone()).collect()
    }

    fn declare(&mut self, pattern: &Pat, class: Option<Class>) {
        match pattern {
            Pat::Ident(name) if name.by_ref.is_none() && name.subpat.is_none() => {
                self.liftable.extend(class);
                self.variables.push((name.ident.clone(), class))
            }
            Pat::Type(typed) => {
                let written = self.named(syntax::type_name(&typed.ty));
                self.join(written, class);
                self.declare(&typed.pat, written);
            }
            _ => self
                .variables
                .extend(syntax::bindings(pattern).iter().map(|name| (name.ident.clone(), None))),
        }
    }

    /// The class of each element of a tuple, or of any other expression alone.
    fn elements(&mut self, expr: &mut Expr) -> Vec<Option<Class>> {
        match expr {
            Expr::Tuple(tuple) if tuple.elems.len() > 1 => {
                tuple.elems.iter_mut().map(|element| self.class(element)).collect()
            }
            _ => vec![self.class(expr)],
        }
    }

    /// Visits `expr`, and returns its class if it is visibly an integer.
    fn class(&mut self, expr: &mut Expr) -> Option<Class> {
        let node = Node::of(expr);
        match expr {
            Expr::Lit(syn::ExprLit { lit: Lit::Int(literal), .. }) => self.literal(node, literal),
            Expr::Block(block) if block.label.is_none() => self.block(&mut block.block),
            Expr::If(branch) => {
                let outer = self.variables.len();
                self.class(&mut branch.cond);
                let first = self.block(&mut branch.then_branch);
                self.variables.truncate(outer);
                let second = self.class(&mut branch.else_branch.as_mut()?.1);
                self.join(first, second).inspect(|&class| self.liftable.push(class))
            }
            Expr::Paren(syn::ExprParen { expr, .. }) | Expr::Group(syn::ExprGroup { expr, .. }) => {
                self.class(expr)
            }
            Expr::Path(path) => match Vec::from_iter(&path.path.segments)[..] {
                [only] => self.variables.iter().rfind(|(name, _)| *name == only.ident)?.1,
                [ty, limit] if limit.ident == "MAX" || limit.ident == "MIN" => {
                    self.named(Some(ty.ident.to_string()))
                }
                _ => None,
            },
            Expr::Cast(cast) => {
                self.class(&mut cast.expr);
                self.named(syntax::type_name(&cast.ty))
            }
            Expr::Unary(unary) if !matches!(unary.op, UnOp::Deref(_)) => {
                let class = self.class(&mut unary.expr)?;
                if let Some((last, _)) = self.literals.last_mut()
                    && *last == Node::of(&*unary.expr)
                {
                    *last = node;
                }
                self.negated.extend(matches!(unary.op, UnOp::Neg(_)).then_some(class));
                Some(class)
            }
            Expr::Binary(binary) => {
                let (left, right) = (self.class(&mut binary.left), self.class(&mut binary.right));
                match binary.op {
                    BinOp::Shl(_) | BinOp::Shr(_) => left,
                    BinOp::ShlAssign(_) | BinOp::ShrAssign(_) => None,
                    op => self.unify(node, [(&binary.left, left), (&binary.right, right)]).filter(
                        |_| !syntax::is_comparison(&op) && !syntax::is_compound_assignment(&op),
                    ),
                }
            }
            Expr::Assign(assign) => {
                let (places, values) =
                    (self.elements(&mut assign.left), self.elements(&mut assign.right));
                if let (&[place @ Some(_)], &[value]) = (&places[..], &values[..]) {
                    self.unify(node, [(&assign.left, place), (&assign.right, value)]);
                } else if places.len() == values.len() {
                    places
                        .into_iter()
                        .zip(values)
                        .for_each(|(place, value)| _ = self.join(place, value));
                }
                None
            }
            _ => {
                self.other(expr);
                None
            }
        }
    }

    fn literal(&mut self, node: Node, literal: &mut LitInt) -> Option<Class> {
        if !literal.suffix().is_empty() {
            return self.named(Some(literal.suffix().into()));
        }
        let class = self.fresh();
        self.literals.push((node, class));
        if let Some(Some(suffix)) =
            self.solved.get(class).filter(|suffix| suffix.as_deref() != Some("i32"))
        {
            *literal = LitInt::new(&format!("{literal}_{suffix}"), literal.span());
        }
        Some(class)
    }

    fn block(&mut self, block: &mut Block) -> Option<Class> {
        let (outer, mut class) = (self.variables.len(), None);
        for statement in &mut block.stmts {
            class = None;
            match statement {
                Stmt::Expr(expr, None) => class = self.class(expr),
                _ => self.visit_stmt_mut(statement),
            }
        }
        self.variables.truncate(outer);
        class
    }

    /// The class of what a `for` loop yields.
    fn item(&mut self, header: &mut Expr) -> Option<Class> {
        match header {
            Expr::Paren(inner) => self.item(&mut inner.expr),
            Expr::MethodCall(call) if call.method == "rev" || call.method == "step_by" => {
                call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
                self.item(&mut call.receiver)
            }
            Expr::Range(syn::ExprRange { start: Some(start), end, .. }) => {
                let first = self.class(start);
                let Some(end) = end else { return first };
                let last = self.class(end);
                // The bounds promote each other, so a literal one needs no tie to the other.
                self.join(first, last).or_else(|| {
                    let counter = self.fresh();
                    let unknown = if last.is_none() { &**end } else { &**start };
                    self.meet(Node::of(unknown), counter, unknown);
                    Some(counter)
                })
            }
            _ => self.class(header).and(None),
        }
    }

    fn other(&mut self, expr: &mut Expr) {
        let outer = self.variables.len();
        match expr {
            Expr::ForLoop(repeat) => {
                let item = self.item(&mut repeat.expr);
                self.declare(&repeat.pat, item);
                self.visit_block_mut(&mut repeat.body);
            }
            Expr::Closure(closure) => {
                let around = self.body.replace(Node::of(&*closure.body));
                visit_mut::visit_expr_closure_mut(self, closure);
                self.body = around;
            }
            _ => visit_mut::visit_expr_mut(self, expr),
        }
        // What `if let` binds lasts until the end of the `if`.
        if !matches!(expr, Expr::Let(_)) {
            self.variables.truncate(outer);
        }
    }
}

impl VisitMut for Inference {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.class(expr);
    }

    fn visit_block_mut(&mut self, block: &mut Block) {
        self.block(block);
    }

    fn visit_local_mut(&mut self, local: &mut syn::Local) {
        let classes = local.init.as_mut().map_or(Vec::new(), |init| {
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
            self.elements(&mut init.expr)
        });
        match (&local.pat, &classes[..]) {
            (Pat::Tuple(tuple), [_, _, ..]) if tuple.elems.len() == classes.len() => {
                tuple
                    .elems
                    .iter()
                    .zip(classes)
                    .for_each(|(pattern, class)| self.declare(pattern, class));
            }
            (pattern, &[class]) => self.declare(pattern, class),
            (pattern, _) => self.declare(pattern, None),
        }
    }

    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        self.variables
            .extend(syntax::bindings(pattern).iter().map(|name| (name.ident.clone(), None)));
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}
