//! GPT-2, with a cache of the keys and values of the tokens that it has read.

use std::collections::BTreeMap;
use std::path::Path;

use jax::prelude::*;
use jax::{Error, ErrorKind, Result};

// These are the same in every size of the model.
const VOCABULARY: usize = 50257;
const HEAD_WIDTH: usize = 64;
const NORM_EPSILON: f32 = 1e-5;

#[derive(Tree)]
pub struct Gpt2 {
    token_embedding: Array![_; VOCABULARY, heads * HEAD_WIDTH],
    position_embedding: Array![_; context, heads * HEAD_WIDTH],
    blocks: Vec<Block>,
    final_norm: Norm,
}

#[derive(Tree)]
struct Block {
    attention_norm: Norm,
    query_key_value: Array![_; width, 3 * width],
    query_key_value_bias: Array![_; 3 * width],
    attention_output: Array![_; width, width],
    attention_output_bias: Array![_; width],
    perceptron_norm: Norm,
    expand: Array![_; width, 4 * width],
    expand_bias: Array![_; 4 * width],
    contract: Array![_; 4 * width, width],
    contract_bias: Array![_; width],
}

#[derive(Tree)]
struct Norm {
    scale: Array![_; width],
    bias: Array![_; width],
}

/// What one block remembers.
#[derive(Tree)]
pub struct Cache {
    keys: Array![_; heads, positions, HEAD_WIDTH],
    values: Array![_; heads, positions, HEAD_WIDTH],
}

#[traced]
impl Norm {
    fn apply(&self, x: &Array![_; .., width]) -> Array![_; .., width] {
        let centred = x - x.mean(Keep(-1));
        let variance = centred.square().mean(Keep(-1));
        centred / (variance + NORM_EPSILON).sqrt() * self.scale + self.bias
    }
}

#[traced]
impl Block {
    /// `x` has a row for each token from position `start` on.
    fn apply(
        &self,
        x: &Array![_; count, width],
        cache: &Cache,
        start: &Array![i32],
    ) -> (Array![_; count, width], Cache) {
        let (attended, cache) = self.attend(&self.attention_norm.apply(x), cache, start);
        let x = x + attended;
        let hidden =
            nn::gelu(self.perceptron_norm.apply(&x).matmul(self.expand) + self.expand_bias);
        (x + (hidden.matmul(self.contract) + self.contract_bias), cache)
    }

    fn attend(
        &self,
        x: &Array![_; count, width],
        cache: &Cache,
        start: &Array![i32],
    ) -> (Array![_; count, width], Cache) {
        let by_head = |x: Array| jnp::swapaxes(x.reshape((count, -1, HEAD_WIDTH)), 0, 1);
        let projected = x.matmul(self.query_key_value) + self.query_key_value_bias;
        let [queries, keys, values] = jnp::split(projected, 1).map(by_head);
        let keys = lax::dynamic_update_slice_in_dim(cache.keys, keys, start, 1);
        let values = lax::dynamic_update_slice_in_dim(cache.values, values, start, 1);

        let scores = jnp::einsum("htw,hpw->htp", [queries, keys]) / (HEAD_WIDTH as f32).sqrt();
        let is_past = jnp::arange(keys.shape()[1]) <= (start + jnp::arange(count))[(.., NewAxis)];
        let weights = nn::softmax(jnp::where_(is_past, scores, f32::NEG_INFINITY), -1);
        let mixed = jnp::einsum("htp,hpw->thw", [weights, values]).reshape([count, width]);
        (mixed.matmul(self.attention_output) + self.attention_output_bias, Cache { keys, values })
    }
}

#[traced]
impl Gpt2 {
    /// Reads `tokens`, the first of which is at position `start`, and gives the logits of the token
    /// that follows them.
    pub fn read(
        &self,
        tokens: &Array![u32; count],
        caches: &[Cache],
        start: &Array![i32],
    ) -> (Array![_; VOCABULARY], Vec<Cache>) {
        let places: Array![_; count, heads * HEAD_WIDTH] =
            lax::dynamic_slice_in_dim(self.position_embedding, start, count, 0);
        let mut x = self.token_embedding[tokens] + places;
        let mut updated = Vec::new();
        for (block, cache) in self.blocks.iter().zip(caches) {
            let (next, cache) = block.apply(&x, cache, start);
            x = next;
            updated.push(cache);
        }
        let last: Array![_; heads * HEAD_WIDTH] = self.final_norm.apply(&x[-1]);
        (self.token_embedding.dot(last), updated)
    }
}

impl Gpt2 {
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
            let array = |name| file.array(&format!("h.{index}.{name}"));
            Ok(Block {
                attention_norm: file.norm(&format!("h.{index}.ln_1"))?,
                query_key_value: array("attn.c_attn.weight")?,
                query_key_value_bias: array("attn.c_attn.bias")?,
                attention_output: array("attn.c_proj.weight")?,
                attention_output_bias: array("attn.c_proj.bias")?,
                perceptron_norm: file.norm(&format!("h.{index}.ln_2"))?,
                expand: array("mlp.c_fc.weight")?,
                expand_bias: array("mlp.c_fc.bias")?,
                contract: array("mlp.c_proj.weight")?,
                contract_bias: array("mlp.c_proj.bias")?,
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

    fn norm(&self, name: &str) -> Result<Norm> {
        let [scale, bias] = ["weight", "bias"].map(|part| self.array(&format!("{name}.{part}")));
        Ok(Norm { scale: scale?, bias: bias? })
    }
}
