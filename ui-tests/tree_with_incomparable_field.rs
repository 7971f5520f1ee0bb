use jax::prelude::*;

struct Settings;

#[derive(Tree)]
struct Layer {
    weights: Array,
    #[tree(static)]
    settings: Settings,
}

fn main() {}
