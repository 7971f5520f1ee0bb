use std::cell::{Cell, RefCell};

use jax::prelude::*;

#[derive(Default)]
struct Counter(Cell<i32>);

impl Counter {
    fn next(&self) -> i32 {
        self.0.replace(self.0.get() + 1)
    }
}

#[jit]
fn counted(xs: &Array) -> Array {
    let counter = Counter::default();
    for x in xs {
        x * counter.next()
    }
}

struct Solver {
    rate: f32,
    history: RefCell<Vec<f32>>,
}

fn note(solver: &Solver) {
    solver.history.borrow_mut().push(solver.rate);
}

#[traced]
fn noted(solver: &Solver, x: &Array) -> Array {
    if x > 0 {
        note(solver);
    }
    if x > 1 { x * solver.rate } else { x }
}

fn main() {}
