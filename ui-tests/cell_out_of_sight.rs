use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Mutex;

use jax::prelude::*;

struct Counter(Cell<i32>);

impl Counter {
    fn next(&self) -> i32 {
        self.0.replace(self.0.get() + 1)
    }
}

fn counter(start: i32) -> Rc<Counter> {
    Rc::new(Counter(Cell::new(start)))
}

#[jit]
fn through_a_closure(x: &Array) -> Array {
    let steps = counter(0);
    let count = || steps.next();
    if x > 0 { x * count() } else { x }
}

#[jit]
fn in_a_collection(x: &Array) -> Array {
    let flags = [Mutex::new(0)];
    if x > 0 {
        flags.iter().for_each(|flag| *flag.lock().unwrap() = 1);
    }
    x
}

#[jit]
fn by_a_rarer_method(x: &Array) -> Array {
    let total = RefCell::new(0);
    for _ in 0..5 {
        total.replace_with(|total| *total + 1);
    }
    x + total.take()
}

fn main() {}
