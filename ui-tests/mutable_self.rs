use jax::prelude::*;

#[derive(Tree)]
struct Counter {
    count: Array,
}

#[jit]
impl Counter {
    fn bump(&mut self) {
        self.count += 1;
    }
}

fn main() {}
