//! Seeded choices for property tests, which are the same on every platform.

use jax::Array;

/// A linear congruential generator.
#[derive(Clone)]
pub struct Dice(pub u64);

impl Dice {
    /// A number from 0 up to `limit`, which is at most 2^31 and is left out.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    /// A number from `low` to `high`, both included.
    pub fn roll(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    /// Whether one of so many equal chances comes up.
    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    /// One of the items.
    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// `float64` values from -1 to 1.
    pub fn signed(&mut self, shape: &[usize]) -> Array {
        let count = shape.iter().product();
        let values: Vec<_> =
            (0..count).map(|_| self.below(1 << 30) as f64 / f64::from(1 << 29) - 1.0).collect();
        Array::from_slice(&values, shape).unwrap()
    }
}

/// The number in an environment variable, such as `JAX_TEST_SEED`, or else `default`.
pub fn setting(name: &str, default: u64) -> u64 {
    let number = |text: String| text.parse().unwrap_or_else(|error| panic!("{name}: {error}"));
    std::env::var(name).map_or(default, number)
}
