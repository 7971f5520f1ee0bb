//! The attributes and derives of `jax-runtime`. Use them through that crate.
//!
//! This crate sees only syntax. Whether a value is an array, and so whether a construct is traced,
//! is left to types, through the functions of `jax::__private` that the generated code calls.

mod analysis;
mod annotation;
mod attr;
mod derive;
mod desugar;
mod function;
mod replay;
mod rewrite;
mod signature;
mod source;
mod syntax;
mod widths;

use proc_macro::TokenStream;

use function::Attribute;

/// Compiles a function, or each method of an `impl` block, into an array program.
///
/// The body is ordinary Rust in which `if`, `match`, loops and exits also work on arrays. It means
/// what the same Rust would mean, or it is refused. It runs once for each new set of argument
/// shapes, to record the program; later calls run only the program.
///
/// Arrays, trees of them, `f32` and `f64` are traced arguments. Others are static: the function is
/// compiled for each value. `#[jit(static(a, b))]` and `#[jit(traced(c))]` say otherwise.
///
/// Annotations such as `Array![f32; batch, 3]` are checked during the trace, and followed through
/// the body at compile time.
#[proc_macro_attribute]
pub fn jit(options: TokenStream, item: TokenStream) -> TokenStream {
    function::expand(Attribute::Jit, options.into(), item.into()).into()
}

/// Gives a function, or each method of an `impl` block, the language of `#[jit]` without compiling it.
///
/// It joins the trace of its caller, and otherwise runs eagerly. Its arguments can be of any type,
/// closures included.
#[proc_macro_attribute]
pub fn traced(options: TokenStream, item: TokenStream) -> TokenStream {
    function::expand(Attribute::Traced, options.into(), item.into()).into()
}

/// Implements `Tree` for a struct or an enum whose fields are trees.
///
/// Mark a field that holds no array `#[tree(static)]`. A field's type may have annotations, as in
/// `Array![f32; 784, 128]`, or an `Array` may have the attribute `#[shape(f32; 784, 128)]`.
#[proc_macro_derive(Tree, attributes(tree, shape))]
pub fn derive_tree(item: TokenStream) -> TokenStream {
    let tree = syn::parse(item).and_then(derive::tree);
    tree.unwrap_or_else(syn::Error::into_compile_error).into()
}
