use jax::prelude::*;

#[derive(Tree)]
struct Layer<'a> {
    weights: &'a Array,
}

fn main() {}
