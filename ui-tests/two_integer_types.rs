use jax::prelude::*;

const LIMIT: usize = 3;
const MASK: u32 = 7;

#[jit]
fn counted(x: &Array) -> Array {
    let mut count = 0;
    for row in x {
        if row > 0 {
            count += 1;
        }
    }
    let is_many = count > LIMIT;
    is_many & (count == MASK)
}

fn main() {}
