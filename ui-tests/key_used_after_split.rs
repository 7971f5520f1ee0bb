use jax::prelude::*;

fn main() {
    let key = random::key(0);
    let (first, _) = random::split(key);
    println!("{}", random::normal(first, [2]) + random::normal(key, [2]));
}
