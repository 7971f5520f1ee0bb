//! Replays branches, loops and exits. The runtime decides which of them every trace goes through.

use proc_macro2::Span;
use quote::quote;
use syn::{Block, Expr, Ident, Lifetime, RangeLimits};

use super::expressions::main_token;
use super::{Known, Replayer, Variable, or_unknown};
use crate::syntax;

/// A loop that has begun.
struct Loop<'e> {
    label: &'e Option<syn::Label>,
    keyword: Span,
    scope: Ident,
    body: &'e Block,
}

impl Replayer<'_> {
    pub(super) fn control(&mut self, expr: &Expr) -> Known {
        match expr {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::If(branch) if branch.attrs.is_empty() && !syntax::has_let(&branch.cond) => {
                self.branch(branch)
            }
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::While(repeat) if !syntax::has_let(&repeat.cond) => {
                let start = self.start();
                let condition = or_unknown(&self.expression(&repeat.cond));
                let scope = self.call(main_token(&repeat.cond), "test", &[&condition, &true]);
                let (label, keyword, body) = (&repeat.label, repeat.while_token.span, &repeat.body);
                self.repeat(start, Loop { label, keyword, scope, body });
                None
            }
            Expr::Loop(repeat) => {
                let (label, keyword, body) = (&repeat.label, repeat.loop_token.span, &repeat.body);
                let (start, scope) = (self.start(), self.call(keyword, "repeat", &[]));
                self.repeat(start, Loop { label, keyword, scope, body });
                self.is_dead |= syntax::diverges(expr);
                None
            }
            Expr::Return(exit) => {
                if let Some(source) = &exit.expr {
                    let value = self.expression(source);
                    self.leave(value, source, true);
                }
                self.exit(None)
            }
            Expr::Break(exit) => {
                exit.expr.as_ref().map(|value| self.expression(value));
                self.exit(self.target(exit.label.as_ref()))
            }
            Expr::Continue(exit) => self.exit(self.target(exit.label.as_ref())),
            Expr::Try(attempt) => {
                self.expression(&attempt.expr);
                self.step(attempt.question_token.span, "may_exit", &[]);
                None
            }
            _ => self.opaque(expr),
        }
    }

    fn target(&self, label: Option<&Lifetime>) -> Option<Ident> {
        let mut loops = self.loops.iter().rev();
        loops
            .find(|(own, _)| label.is_none() || own.as_ref() == label)
            .map(|(_, scope)| scope.clone())
    }

    fn exit(&mut self, target: Option<Ident>) -> Known {
        let target =
            target.map_or(quote!(__jax::Missed), |scope| quote!(__jax::Reached(&mut #scope)));
        self.step(Span::call_site(), "exit", &[&target]);
        self.is_dead = true;
        None
    }

    fn branch(&mut self, branch: &syn::ExprIf) -> Known {
        let other = |this: &mut Self| this.expression(&branch.else_branch.as_ref()?.1);
        let (scope, [first, second]) = self.arms(
            &branch.cond,
            branch.if_token.span,
            |this| this.block(&branch.then_branch),
            other,
        )?;
        match (first, second) {
            (Some(a), Some(b)) => self.merge(branch.if_token.span, &scope, "the value", a, b),
            (only, None) | (None, only) => only.flatten(),
        }
    }

    pub(super) fn logical(&mut self, binary: &syn::ExprBinary) -> Known {
        let user = main_token(&binary.right);
        let (scope, [right, _]) =
            self.arms(&binary.left, user, |this| this.expression(&binary.right), |_| None)?;
        self.step(user, "logical", &[&quote!(&#scope), &right??])
    }

    /// Replays two arms from one state, and merges the variables. Returns the branch's scope, and
    /// the value of each arm that gets to its end.
    fn arms(
        &mut self,
        condition: &Expr,
        keyword: Span,
        first: impl FnOnce(&mut Self) -> Known,
        second: impl FnOnce(&mut Self) -> Known,
    ) -> Option<(Ident, [Option<Known>; 2])> {
        let value = or_unknown(&self.expression(condition));
        if self.is_dead {
            return None;
        }
        let scope = self.call(main_token(condition), "test", &[&value, &false]);
        let (before, assigned) = self.start();
        let first = Some(first(self)).filter(|_| !std::mem::take(&mut self.is_dead));
        let after_first = std::mem::replace(&mut self.variables, before);
        self.step(keyword, "end_arm", &[&quote!(&mut #scope)]);
        let second = Some(second(self)).filter(|_| !self.is_dead);
        self.step(keyword, "close", &[&quote!(&mut #scope)]);
        self.is_dead &= first.is_none();

        match (&first, &second) {
            (Some(_), Some(_)) => {
                for position in self.assigned_since(assigned) {
                    let (Variable { name, value, .. }, other) =
                        (&after_first[position], &self.variables[position]);
                    let merged = self.merge(
                        keyword,
                        &scope,
                        &format!("`{name}`"),
                        value.clone(),
                        other.value.clone(),
                    );
                    self.assign(position, merged);
                }
            }
            (Some(_), None) => self.variables = after_first,
            (None, _) => {}
        }
        Some((scope, [first, second]))
    }

    fn merge(&mut self, keyword: Span, scope: &Ident, subject: &str, a: Known, b: Known) -> Known {
        self.step(keyword, "merge", &[&quote!(&#scope), &subject, &a?, &b?])
    }

    /// The state before a construct, and the number of assignments.
    fn start(&self) -> (Vec<Variable>, usize) {
        (self.variables.clone(), self.assigned.len())
    }

    fn assigned_since(&self, count: usize) -> Vec<usize> {
        let mut positions = self.assigned[count..].to_vec();
        positions.retain(|&position| position < self.variables.len());
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> Known {
        let (keyword, is_unrolled) = (repeat.for_token.span, !repeat.attrs.is_empty());
        let (scope, item) = match syntax::without_parentheses(&repeat.expr) {
            Expr::Range(range @ syn::ExprRange { start: Some(start), end: Some(end), .. })
                if syntax::is_counting(&repeat.expr) =>
            {
                let (start, end) = (self.expression(start), self.expression(end));
                let end = end.filter(|_| matches!(range.limits, RangeLimits::HalfOpen(_)));
                let scope = self.call(
                    keyword,
                    "count",
                    &[&or_unknown(&start), &or_unknown(&end), &is_unrolled],
                );
                (scope, Some(quote!(__Value::COUNTER)))
            }
            header => {
                let sequence = self.expression(header);
                let scope = self.call(keyword, "iterate", &[&or_unknown(&sequence), &is_unrolled]);
                (scope, sequence.and_then(|sequence| self.step(keyword, "item", &[&sequence])))
            }
        };
        let start = self.start();
        self.bind(&repeat.pat, item, None);
        let (label, body) = (&repeat.label, &repeat.body);
        let row = self.repeat(start, Loop { label, keyword, scope: scope.clone(), body })?;
        self.step(keyword, "stacked", &[&quote!(&#scope), &row])
    }

    /// Replays the body once, and returns its value.
    fn repeat(&mut self, (before, assigned): (Vec<Variable>, usize), this: Loop<'_>) -> Known {
        let (Loop { label, keyword, scope, body }, was_dead) = (this, self.is_dead);
        self.loops.push((label.as_ref().map(|label| label.name.clone()), scope.clone()));
        let row = self.block(body);
        self.loops.pop();
        self.step(keyword, "close", &[&quote!(&mut #scope)]);
        let repeats = !std::mem::replace(&mut self.is_dead, was_dead);

        let after = std::mem::replace(&mut self.variables, before);
        let mut carried = Vec::new();
        for position in self.assigned_since(assigned) {
            let Variable { name, value, place, .. } = self.variables[position].clone();
            let (before, after) = (
                or_unknown(&value),
                or_unknown(&after[position].value.clone().filter(|_| repeats)),
            );
            // The fields of an argument are no longer known once it has changed.
            match place {
                Some(_) => self.step(keyword, "unsettle", &[&quote!(&mut #scope)]),
                None => self.step(
                    keyword,
                    "carry",
                    &[&quote!(&mut #scope), &format!("`{name}`"), &before, &after],
                ),
            };
            carried.push((position, before, after));
        }
        for (position, before, after) in carried {
            let value = self.step(keyword, "carried", &[&quote!(&#scope), &before, &after]);
            self.assign(position, value);
        }
        row
    }
}
