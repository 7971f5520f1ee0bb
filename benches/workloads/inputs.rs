//! The closed formula from which both sides of the benchmark make their inputs.

use jax::prelude::*;

/// 24 hashed bits for each of `count` elements.
fn bits(seed: u32, count: usize) -> impl Iterator<Item = u32> {
    (0..count as u32).map(move |index| {
        let hash = index.wrapping_add(seed.wrapping_mul(0x9E37_79B9));
        let hash = (hash ^ (hash >> 16)).wrapping_mul(0x85EB_CA6B);
        let hash = (hash ^ (hash >> 13)).wrapping_mul(0xC2B2_AE35);
        (hash ^ (hash >> 16)) >> 8
    })
}

/// Floats spread evenly from `-scale` up to `scale`.
pub fn scaled(seed: u32, shape: &[usize], scale: f32) -> Array {
    let spread = |bits| (bits as f32 / (1 << 23) as f32 - 1.0) * scale;
    let values: Vec<_> = bits(seed, shape.iter().product()).map(spread).collect();
    Array::from_slice(&values, shape).expect("the values fill the shape")
}

/// Floats spread evenly from -1 up to 1.
pub fn data(seed: u32, shape: &[usize]) -> Array {
    scaled(seed, shape, 1.0)
}

pub fn labels(seed: u32, count: usize, classes: u32) -> Array {
    bits(seed, count).map(|bits| (bits % classes) as i32).collect::<Vec<_>>().into()
}

/// The seed of the workloads that draw random numbers.
pub fn seed() -> Array {
    array![7u32].reshape(())
}

#[derive(Tree)]
pub struct Layer {
    pub w: Array,
    pub b: Array,
}

impl Layer {
    pub fn new(seed: u32, inputs: usize, outputs: usize) -> Self {
        let scale = (inputs as f64).powf(-0.5) as f32;
        Self { w: scaled(seed, &[inputs, outputs], scale), b: scaled(seed + 1, &[outputs], 0.1) }
    }
}

pub fn dense_layers(seed: u32, sizes: &[usize]) -> Vec<Layer> {
    let seeds = (seed..).step_by(2);
    seeds.zip(sizes.windows(2)).map(|(seed, pair)| Layer::new(seed, pair[0], pair[1])).collect()
}
