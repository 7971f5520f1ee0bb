//! The 1,797 handwritten digits. `README.md` says where they come from.

use jax::prelude::*;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/digits/digits.npz");
const BATCH_SIZE: usize = 64;

#[derive(Tree)]
pub struct Digits {
    /// One row of 8 × 8 pixels for each image, from 0 to 1.
    pub images: Array,
    pub labels: Array,
}

impl Digits {
    pub fn load() -> jax::Result<Self> {
        let file = jax::io::load_npz(PATH)?;
        Ok(Self { images: &file["images"] / 16.0, labels: file["labels"].clone() })
    }

    /// The training set and the test set, chosen at random.
    pub fn hold_out_a_fifth(&self, key: Key) -> (Self, Self) {
        let order = random::permutation(key, self.labels.size());
        let fifth = order.size() / 5;
        (self.rows(order.get(fifth..)), self.rows(order.get(..fifth)))
    }

    /// One epoch in a random order. Only full batches are made, so that the step compiles once.
    pub fn batches(&self, key: Key) -> impl Iterator<Item = Self> {
        let order = random::permutation(key, self.labels.size());
        let count = order.size() / BATCH_SIZE;
        let order = order.get(..count * BATCH_SIZE).reshape([count, BATCH_SIZE]);
        (0..count).map(move |batch| self.rows(order.get(batch)))
    }

    fn rows(&self, rows: Array) -> Self {
        tree::map(self, |field| field.get(&rows))
    }
}
