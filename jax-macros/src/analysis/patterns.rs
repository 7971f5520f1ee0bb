//! Patterns, and the left sides of assignments.

use syn::{Expr, Pat, Type};

use crate::syntax;

pub(super) fn is_copy(ty: &Type) -> bool {
    matches!(ty, Type::Reference(reference) if reference.mutability.is_none())
        || syntax::type_name(ty).is_some_and(|name| syntax::is_primitive(&name))
}

/// Whether a pattern moves all of a value, so that it may as well be given a copy.
pub(super) fn takes_whole(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(name) => name.by_ref.is_none() && name.subpat.is_none(),
        Pat::Type(typed) => takes_whole(&typed.pat),
        Pat::Tuple(tuple) => tuple.elems.iter().all(takes_whole),
        _ => false,
    }
}

/// Matches the parts of a tuple pattern with those of a tuple expression.
pub(super) fn pair_up<'a>(pattern: &'a Pat, value: &'a Expr) -> Vec<(&'a Pat, &'a Expr)> {
    match (pattern, value) {
        (Pat::Tuple(parts), Expr::Tuple(values)) if parts.elems.len() == values.elems.len() => {
            parts.elems.iter().zip(&values.elems).flat_map(|(p, v)| pair_up(p, v)).collect()
        }
        _ => vec![(pattern, value)],
    }
}

/// The places that the left side of an assignment names, each with its own value where that shows.
pub fn destructure<'a>(
    left: &'a Expr,
    right: Option<&'a Expr>,
    targets: &mut Vec<(&'a Expr, Option<&'a Expr>)>,
) {
    let mut each = |parts: &mut dyn Iterator<Item = &'a Expr>| {
        parts.for_each(|part| destructure(part, None, targets));
    };
    match (left, right) {
        (Expr::Tuple(parts), Some(Expr::Tuple(values)))
            if parts.elems.len() == values.elems.len() =>
        {
            for (part, value) in parts.elems.iter().zip(&values.elems) {
                destructure(part, Some(value), targets);
            }
        }
        (Expr::Tuple(tuple), _) => each(&mut tuple.elems.iter()),
        (Expr::Array(array), _) => each(&mut array.elems.iter()),
        (Expr::Call(call), _) => each(&mut call.args.iter()),
        (Expr::Struct(literal), _) => each(&mut literal.fields.iter().map(|field| &field.expr)),
        (Expr::Infer(_) | Expr::Range(_), _) => {}
        _ => targets.push((left, right)),
    }
}
