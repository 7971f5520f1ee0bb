//! GPT-2, with a cache of the keys and values of the tokens that it has read.

use std::collections::BTreeMap;
use std::path::Path;

use jax::prelude::*;
use jax::{Error, ErrorKind, Result};

/// The same in every size of the model.
const HEAD_WIDTH: usize = 64;
const NORM_EPSILON: f32 = 1e-5;

#[derive(Tree)]
pub struct Gpt2 {
    token_embedding: Array,
    position_embedding: Array,
    blocks: Vec<Block>,
    final_norm: Norm,
}

#[derive(Tree)]
struct Block {
    attention_norm: Norm,
    query_key_value: Linear,
    attention_output: Linear,
    perceptron_norm: Norm,
    expand: Linear,
    contract: Linear,
}

#[derive(Tree)]
struct Linear {
    weight: Array,
    bias: Array,
}

#[derive(Tree)]
struct Norm {
    scale: Array,
    bias: Array,
}

/// What one block remembers. Both arrays are `[heads, positions, HEAD_WIDTH]`.
#[derive(Tree)]
pub struct Cache {
    keys: Array,
    values: Array,
}

impl Linear {
    fn apply(&self, x: &Array) -> Array {
        x.matmul(&self.weight) + &self.bias
    }
}

impl Norm {
    fn apply(&self, x: &Array) -> Array {
        let centred = x - x.mean(Keep(-1));
        let variance = centred.square().mean(Keep(-1));
        centred / (variance + NORM_EPSILON).sqrt() * &self.scale + &self.bias
    }
}

impl Block {
    /// `x` has a row for each token from position `start` on.
    fn apply(&self, x: &Array, cache: &Cache, start: &Array) -> (Array, Cache) {
        let (attended, cache) = self.attend(&self.attention_norm.apply(x), cache, start);
        let x = x + attended;
        let hidden = nn::gelu(self.expand.apply(&self.perceptron_norm.apply(&x)));
        (x + self.contract.apply(&hidden), cache)
    }

    fn attend(&self, x: &Array, cache: &Cache, start: &Array) -> (Array, Cache) {
        let (tokens, positions) = (x.shape()[0], cache.keys.shape()[1]);
        let by_head = |x: Array| jnp::swapaxes(x.reshape((tokens, -1, HEAD_WIDTH)), 0, 1);
        let [queries, keys, values] = jnp::split(self.query_key_value.apply(x), 1).map(by_head);
        let keys = lax::dynamic_update_slice_in_dim(&cache.keys, keys, start, 1);
        let values = lax::dynamic_update_slice_in_dim(&cache.values, values, start, 1);

        let scores = jnp::einsum("htw,hpw->htp", [&queries, &keys]) / (HEAD_WIDTH as f32).sqrt();
        let is_past = jnp::arange(positions).le((start + jnp::arange(tokens)).get((.., NewAxis)));
        let weights = nn::softmax(jnp::where_(is_past, scores, f32::NEG_INFINITY), -1);
        let mixed = jnp::einsum("htp,hpw->thw", [&weights, &values]).reshape(x.shape());
        (self.attention_output.apply(&mixed), Cache { keys, values })
    }
}

impl Gpt2 {
    /// Reads `tokens`, the first of which is at position `start`, and gives the logits of the token
    /// that follows them.
    pub fn read(&self, tokens: &Array, caches: &[Cache], start: &Array) -> (Array, Vec<Cache>) {
        let places = lax::dynamic_slice_in_dim(&self.position_embedding, start, tokens.size(), 0);
        let mut x = self.token_embedding.get(tokens) + places;
        let mut updated = Vec::new();
        for (block, cache) in self.blocks.iter().zip(caches) {
            let (next, cache) = block.apply(&x, cache, start);
            x = next;
            updated.push(cache);
        }
        (self.token_embedding.dot(self.final_norm.apply(&x.get(-1))), updated)
    }

    /// The most tokens that a text can have.
    pub fn context_length(&self) -> usize {
        self.position_embedding.shape()[0]
    }

    /// Caches for a text of up to `positions` tokens.
    pub fn empty_caches(&self, positions: usize) -> Vec<Cache> {
        let heads = self.token_embedding.shape()[1] / HEAD_WIDTH;
        let zeros =
            || jnp::zeros_with([heads, positions, HEAD_WIDTH], self.token_embedding.dtype());
        self.blocks.iter().map(|_| Cache { keys: zeros(), values: zeros() }).collect()
    }

    /// Loads a `model.safetensors` that has Hugging Face's names.
    pub fn load(path: &Path) -> Result<Self> {
        // The file also has a triangular mask for each block, 50 MB in all.
        let is_weight = |name: &str| !name.ends_with(".attn.bias");
        let file = Checkpoint(jax::io::load_safetensors_where(path, is_weight)?);
        let has_block = |index: &usize| file.array(&format!("h.{index}.ln_1.weight")).is_ok();
        let block = |index| {
            Ok(Block {
                attention_norm: file.norm(&format!("h.{index}.ln_1"))?,
                query_key_value: file.linear(&format!("h.{index}.attn.c_attn"))?,
                attention_output: file.linear(&format!("h.{index}.attn.c_proj"))?,
                perceptron_norm: file.norm(&format!("h.{index}.ln_2"))?,
                expand: file.linear(&format!("h.{index}.mlp.c_fc"))?,
                contract: file.linear(&format!("h.{index}.mlp.c_proj"))?,
            })
        };
        Ok(Self {
            token_embedding: file.array("wte.weight")?,
            position_embedding: file.array("wpe.weight")?,
            blocks: (0..).take_while(has_block).map(block).collect::<Result<_>>()?,
            final_norm: file.norm("ln_f")?,
        })
    }
}

struct Checkpoint(BTreeMap<String, Array>);

impl Checkpoint {
    fn array(&self, name: &str) -> Result<Array> {
        let array = self.0.get(name).or_else(|| self.0.get(&format!("transformer.{name}")));
        let missing = || Error::new(ErrorKind::Io, format!("the model's file has no `{name}`"));
        array.cloned().ok_or_else(missing)
    }

    fn linear(&self, name: &str) -> Result<Linear> {
        let [weight, bias] = ["weight", "bias"].map(|part| self.array(&format!("{name}.{part}")));
        Ok(Linear { weight: weight?, bias: bias? })
    }

    fn norm(&self, name: &str) -> Result<Norm> {
        self.linear(name).map(|Linear { weight, bias }| Norm { scale: weight, bias })
    }
}
