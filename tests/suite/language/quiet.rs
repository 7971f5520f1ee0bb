//! Generated code raises no warning, even from lints that are off by default, and the checks that
//! refuse changes under a traced condition let them through on the host.

#![deny(warnings, unused, unused_qualifications, unused_results, trivial_casts)]
#![deny(clippy::all, clippy::pedantic)]

use std::collections::{HashMap, VecDeque};

use jax::prelude::*;
use jax_workspace::assert_close;

#[derive(Tree, Clone)]
struct Filter {
    taps: Array,
    #[tree(static)]
    passes: usize,
}

#[jit]
impl Filter {
    /// Has one of each construct.
    fn apply(&self, xs: &Array, floor: f32, mode: Option<&str>) -> jax::Result<Array> {
        let mut total = 0.0;
        let inner = for (x, tap) in xs[1..-1].zip(&self.taps) {
            if x > floor && mode.is_none() { x * tap } else { 0.0 }
        };
        'passes: for pass in 0..self.passes {
            assert!(total >= 0.0, "{total} is negative");
            while total < 100.0 {
                total += match pass {
                    0 => inner.sum(..),
                    1 | 2 => continue 'passes,
                    _ => break 'passes,
                };
            }
        }
        if total > 1e6 {
            return Ok(-total);
        }
        Ok(total)
    }
}

#[test]
fn every_construct_compiles_without_a_warning() {
    let filter = Filter { taps: array![10.0, 20.0], passes: 5 };
    assert_close(&filter.apply(&array![9.0, 1.0, 3.0, 9.0], 2.0, None).unwrap(), &[120.0], 0.0);
}

#[test]
fn host_collections_change_under_host_conditions_and_inside_traced_ones() {
    struct Stack(Array);
    impl Stack {
        fn push(&self, x: &Array) -> Array {
            &self.0 + x
        }
    }
    fn count(word: &'static str, counts: &mut HashMap<&str, usize>) {
        *counts.entry(word).or_default() += 1;
    }
    #[jit]
    fn mixed(x: &Array) -> Array {
        let (mut counts, mut queue) = (HashMap::new(), VecDeque::new());
        for word in ["a", "b", "a"] {
            if word < "b" {
                count(word, &mut counts);
                queue.push_back(word);
            }
        }
        let stack = Stack(x * (counts["a"] + queue.len()));
        if x > 0 {
            let mut terms = vec![stack.push(x)];
            for factor in [10, 100] {
                terms.push(x * factor);
            }
            return terms.iter().sum::<Array>();
        }
        x
    }
    assert_close(&vmap(mixed)(&array![1, -1]), &[115.0, -1.0], 0.0);
}
