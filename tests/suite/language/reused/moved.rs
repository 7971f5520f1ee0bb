//! A file that is found only through `#[path]`.
#![allow(non_camel_case_types)]

use jax::Array;

pub type queue<T> = std::collections::VecDeque<T>;

pub trait halving {
    fn half(&self) -> Array;
}

impl halving for Array {
    fn half(&self) -> Array {
        self / 2.0
    }
}
