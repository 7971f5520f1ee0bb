use jax::prelude::*;

static mut CALLS: i32 = 0;

#[jit]
fn counted(x: &Array) -> Array {
    unsafe { CALLS += 1 };
    x + 1
}

fn main() {}
