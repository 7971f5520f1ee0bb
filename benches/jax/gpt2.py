#!/usr/bin/env python3
"""Decode greedily with GPT-2 in JAX, as the reference for examples/gpt2.

usage: gpt2.py FOLDER PROMPT [TOKENS]

FOLDER has model.safetensors and tokenizer.json. The new tokens' numbers go to standard
output, and the speed to standard error. Needs jax, safetensors and tokenizers 1.
"""

import functools
import sys
import time
from pathlib import Path

import jax
import jax.numpy as jnp
from safetensors.flax import load_file
from tokenizers import Tokenizer

HEAD_WIDTH = 64

Weights = dict[str, jax.Array]
Cache = tuple[jax.Array, jax.Array]


def linear(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]


def norm(weights: Weights, name: str, x: jax.Array) -> jax.Array:
    standard = jax.nn.standardize(x, epsilon=1e-5)
    return standard * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def attend(fused: jax.Array, cache: Cache, start: jax.Array) -> tuple[jax.Array, Cache]:
    count = len(fused)
    by_head = fused.reshape(count, 3, -1, HEAD_WIDTH)
    queries, keys, values = by_head.transpose(1, 2, 0, 3)
    keys = jax.lax.dynamic_update_slice_in_dim(cache[0], keys, start, 1)
    values = jax.lax.dynamic_update_slice_in_dim(cache[1], values, start, 1)
    scores = jnp.einsum("htw,hpw->htp", queries, keys) / HEAD_WIDTH**0.5
    is_past = jnp.arange(keys.shape[1]) <= start + jnp.arange(count)[:, None]
    shares = jax.nn.softmax(jnp.where(is_past, scores, -jnp.inf))
    return jnp.einsum("htp,hpw->thw", shares, values).reshape(count, -1), (keys, values)


@functools.partial(jax.jit, donate_argnums=1)
def step(
    weights: Weights, caches: list[Cache], start: jax.Array, tokens: jax.Array
) -> tuple[list[Cache], jax.Array, jax.Array]:
    places = jax.lax.dynamic_slice_in_dim(weights["wpe.weight"], start, len(tokens))
    x = weights["wte.weight"][tokens] + places
    updated = []
    for index, cache in enumerate(caches):
        block = f"h.{index}"
        normed = norm(weights, f"{block}.ln_1", x)
        fused = linear(weights, f"{block}.attn.c_attn", normed)
        mixed, cache = attend(fused, cache, start)
        x += linear(weights, f"{block}.attn.c_proj", mixed)
        hidden = linear(weights, f"{block}.mlp.c_fc", norm(weights, f"{block}.ln_2", x))
        x += linear(weights, f"{block}.mlp.c_proj", jax.nn.gelu(hidden))
        updated.append(cache)
    logits = weights["wte.weight"] @ norm(weights, "ln_f", x[-1])
    return updated, start + len(tokens), logits.argmax()[None]


def main(folder: str, prompt: str, count: str = "50") -> None:
    weights = load_file(Path(folder, "model.safetensors"))
    tokenizer = Tokenizer.from_file(str(Path(folder, "tokenizer.json")))
    ids = tokenizer.compile().encode(prompt).ids
    heads = weights["wte.weight"].shape[1] // HEAD_WIDTH
    shape = (heads, len(ids) + int(count), HEAD_WIDTH)
    blocks = sum(name.endswith("ln_1.weight") for name in weights)
    # The first pass compiles.
    for steps in [2, int(count)]:
        caches = [(jnp.zeros(shape), jnp.zeros(shape)) for _ in range(blocks)]
        position, tokens, chosen, times = jnp.int32(0), jnp.array(ids), [], []
        for _ in range(steps):
            caches, position, tokens = step(weights, caches, position, tokens)
            chosen.append(tokens.item())
            times.append(time.perf_counter())
    print(*chosen)
    rate = (len(times) - 1) / (times[-1] - times[0])
    print(f"{rate:.1f} tokens a second", file=sys.stderr)


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 4:
        sys.exit(__doc__)
    main(*sys.argv[1:])
