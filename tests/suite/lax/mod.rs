//! The primitives and what `lax` composes from them, on both back ends.

mod combining;
mod complex;
pub mod elementwise;
mod indexing;

use jax::{Array, Element};

fn read<T: Element>(x: &Array) -> Vec<T> {
    x.to_vec().unwrap()
}

#[track_caller]
pub fn assert_refused<T>(expected: &str, body: impl FnOnce() -> T) {
    let error = jax::catch(body).err().expect("the call is refused");
    assert!(error.message().contains(expected), "{error}");
}
