//! What is wrong only for an array or under a traced condition, and what to tell its author.
//!
//! The generated code has a trait bound that only the host kind meets, with the message on the trait.

use std::borrow::Cow;

use proc_macro2::{Span, TokenStream};
use quote::quote_spanned;

pub(super) struct Refusal {
    message: Cow<'static, str>,
    label: &'static str,
    note: Cow<'static, str>,
}

pub(super) const QUESTION_MARK: Refusal = Refusal {
    message: Cow::Borrowed("`?` cannot depend on a traced condition"),
    label: "this would return while the function is being traced, whatever the condition",
    note: Cow::Borrowed("move it out of the traced branch or loop, or check with `assert!`"),
};

pub(super) const READING_BACK: Refusal = Refusal {
    message: Cow::Borrowed("a traced array has no value to read"),
    label: "this runs while the function is being traced, before any value exists",
    note: Cow::Borrowed(
        "use the array itself in conditions and arithmetic, return it, or print it with `jax::debug::print!`",
    ),
};

pub(super) const CELL_CHANGE: Refusal = Refusal {
    message: Cow::Borrowed("a traced branch or loop cannot change a cell, a lock or an atomic"),
    label: WHATEVER_THE_CONDITION,
    note: Cow::Borrowed("keep the value in a `let mut` array, and assign to that"),
};

pub(super) const CAPTURED_CELL: Refusal = Refusal {
    message: Cow::Borrowed("a closure cannot change a cell, a lock or an atomic that it captures"),
    label: "if a traced branch, loop or transformation calls the closure, this happens just once",
    note: Cow::Borrowed("return the new value from the closure"),
};

pub(super) const GLOBAL_CELL: Refusal = Refusal {
    message: Cow::Borrowed("a compiled function cannot use a global cell, lock or atomic"),
    label: "this would happen only once, while the function is being traced",
    note: Cow::Borrowed("take the value as an argument and return the new one"),
};

const WHATEVER_THE_CONDITION: &str =
    "this would happen once, while the function is being traced, whatever the condition";

pub(super) fn collection_change(name: &str, method: &str) -> Refusal {
    Refusal {
        message: format!("a traced branch or loop cannot change `{name}` with `{method}`").into(),
        label: WHATEVER_THE_CONDITION,
        note: "to collect a loop's values, end its body with one: `let ys = for x in xs { f(x) };`; \
            otherwise assign to a `let mut` array, or put `#[unroll]` before a `for` to keep it on the host"
            .into(),
    }
}

pub(super) fn mutable_borrow(name: &str) -> Refusal {
    Refusal {
        message: format!("a traced branch or loop cannot borrow `{name}` mutably").into(),
        label: WHATEVER_THE_CONDITION,
        note: format!("only assignment changes outer state: write `{name} = f({name})`").into(),
    }
}

pub(super) fn masked_change(base: &str, mask: &str, value: &str) -> Refusal {
    Refusal {
        note: format!("write `{base} = jnp::where_({mask}, {value}, {base})`").into(),
        ..element_change(base, mask, value)
    }
}

pub(super) fn element_change(base: &str, index: &str, update: &str) -> Refusal {
    Refusal {
        message: "an array cannot be changed in place".into(),
        label: "arrays are immutable",
        note: format!(
            "write `{base} = {base}.at[{index}].{update}`, which compiles to an update in place"
        )
        .into(),
    }
}

pub(super) fn mask(base: &str, mask: &str) -> Refusal {
    Refusal {
        message: "a boolean mask cannot index a traced array".into(),
        label: "the length of the result would depend on the data",
        note: format!(
            "keep the shape with `jnp::where_({mask}, {base}, 0)`, or pad to a fixed length: \
             `{base}[jnp::argsort(!({mask}), 0)]` puts the selected elements first"
        )
        .into(),
    }
}

/// Defines `check`, which passes a value through for the host kind, and fails to compile otherwise.
fn check(span: Span, Refusal { message, label, note }: &Refusal) -> TokenStream {
    let [message, note] = [message, note].map(|text| text.replace('{', "{{").replace('}', "}}"));
    quote_spanned! {span=>
        #[diagnostic::on_unimplemented(message = #message, label = #label, note = #note)]
        trait Allowed<T> { type Same; fn pass(value: T) -> Self::Same; }
        #[diagnostic::do_not_recommend]
        impl<K: __jax::IsHost, T> Allowed<T> for K {
            type Same = K::Only<T>;
            fn pass(value: T) -> Self::Same { K::only(value) }
        }
        fn check<K: Allowed<T>, T>(_: __jax::Kind<K>, value: T) -> K::Same { K::pass(value) }
    }
}

/// A block that does not compile if `kind` is traced.
pub(super) fn if_traced(span: Span, kind: TokenStream, refusal: &Refusal) -> TokenStream {
    let check = check(span, refusal);
    quote_spanned!(span=> { let kind = #kind; { #check check(kind, ()); } })
}

/// `index` itself, in code that does not compile if `kind` is traced.
pub(super) fn index_if_traced(
    span: Span,
    kind: &TokenStream,
    index: &TokenStream,
    refusal: &Refusal,
) -> TokenStream {
    let check = check(span, refusal);
    quote_spanned!(span=> match (#kind, #index) { (kind, index) => { #check check(kind, index) } })
}
