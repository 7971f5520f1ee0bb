//! Code as plain tokens: the words in it, its text for a message, and where messages show it.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::Ident;

/// The span of generated code that stands at `user`: its locals are hidden and lints pass over it.
pub fn generated(user: Span) -> Span {
    Span::mixed_site().located_at(user)
}

/// A call of a runtime function that reports `user` as its caller's location.
pub fn call_at(user: Span, function: TokenStream, arguments: &[&dyn ToTokens]) -> TokenStream {
    let function = function.into_iter().map(|mut token| {
        token.set_span(user);
        token
    });
    quote_spanned!(user=> __jax::#(#function)*(#(#arguments),*))
}

/// The same tokens, shown in messages at `location`.
pub fn respanned(tokens: &dyn ToTokens, location: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        let span = token.span().located_at(location);
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), respanned(&group.stream(), location)).into();
        }
        token.set_span(span);
        token
    };
    tokens.to_token_stream().into_iter().map(relocate).collect()
}

/// Calls `visit` on every token that is not a group.
pub fn for_each_token(tokens: TokenStream, visit: &mut dyn FnMut(&TokenTree)) {
    for token in tokens {
        match &token {
            TokenTree::Group(group) => for_each_token(group.stream(), visit),
            other => visit(other),
        }
    }
}

pub fn mentions(tokens: &dyn ToTokens, word: &str) -> bool {
    mentions_any(tokens, &|name| name == word)
}

pub fn mentions_any(tokens: &dyn ToTokens, test: &dyn Fn(&Ident) -> bool) -> bool {
    let mut found = false;
    for_each_token(tokens.to_token_stream(), &mut |token| {
        found |= matches!(token, TokenTree::Ident(name) if test(name));
    });
    found
}

/// The tokens of a `macro_rules!`, out of their groups, less the name after each `$`.
pub fn without_parameters(definition: &TokenStream) -> TokenStream {
    let (mut kept, mut follows_dollar) = (TokenStream::new(), false);
    for_each_token(definition.clone(), &mut |token| {
        let is_parameter = follows_dollar;
        follows_dollar = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '$');
        kept.extend((!is_parameter).then(|| token.clone()));
    });
    kept
}

/// Tokens on one line, spaced as their author spaced them, for a message.
pub fn source_text(tokens: &dyn ToTokens) -> String {
    fn flatten(tokens: TokenStream, pieces: &mut Vec<(String, proc_macro::Span)>) {
        for token in tokens {
            let TokenTree::Group(group) = token else {
                pieces.push((token.to_string(), token.span().unwrap()));
                continue;
            };
            let (open, close) = match group.delimiter() {
                Delimiter::Parenthesis => ("(", ")"),
                Delimiter::Bracket => ("[", "]"),
                Delimiter::Brace => ("{", "}"),
                Delimiter::None => ("", ""),
            };
            pieces.push((open.into(), group.span_open().unwrap()));
            flatten(group.stream(), pieces);
            pieces.push((close.into(), group.span_close().unwrap()));
        }
    }
    let mut pieces = Vec::new();
    flatten(tokens.to_token_stream(), &mut pieces);
    let position = |span: proc_macro::Span| (span.line(), span.column());
    let (mut text, mut end) = (String::new(), (usize::MAX, 0));
    for (piece, span) in pieces.into_iter().filter(|(piece, _)| !piece.is_empty()) {
        let is_tight = text.ends_with(['(', '[']) || piece.starts_with([')', ']']);
        let is_field = (piece == "." && !text.ends_with(',')) || text.ends_with('.');
        if position(span) > end && !is_tight && !is_field {
            text.push(' ');
        }
        text += &piece;
        end = position(span.end());
    }
    text
}
