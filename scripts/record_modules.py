"""Records StableHLO that JAX writes, with JAX's results, for tests/suite/modules/from_jax.rs.

Each function is saved in one of JAX's four ways to print a module. Every one takes a float32[4,6]
and an int32[5]. Usage: record_modules.py [FOLDER], where a folder gets all four ways of each.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy import linalg, special

FOLDER = Path(__file__).resolve().parent.parent / "tests/data/modules"
X = np.sin(np.arange(24, dtype=np.float32) ** 2).reshape(4, 6)
INDICES = np.array([2, 0, 7, 2, -1], np.int32)


def loops(x: Any, i: Any) -> Any:
    def halve(n: Any) -> Any:
        return lax.while_loop(lambda n: n > 1, lambda n: n // 2, n)

    def cell(carry: Any, row: Any) -> Any:
        return jnp.tanh(carry + row), carry * row

    return (
        lax.scan(cell, x[0], x, reverse=True),
        lax.fori_loop(0, 4, lambda k, y: y.at[k].set(y[k - 1] + x[k]), x),
        jax.vmap(halve)(i),
        lax.switch(i[4], [jnp.sin, jnp.cos, jnp.exp], x),
        lax.cond(x[0, 1] > 0, jnp.negative, jnp.square, x),
    )


def orders(x: Any, i: Any) -> Any:
    holes = x.at[1, 2].set(jnp.nan)
    return (
        jnp.argsort(holes, axis=0),
        lax.sort((i % 2, i, x[0, :5]), num_keys=2),
        jnp.argmax(holes, 1),
        jnp.argmin(i),
        lax.top_k(x, 2),
        lax.approx_min_k(x, 2),
        jnp.cumsum(x, 1),
        lax.cummax(i, reverse=True),
        lax.cumlogsumexp(jnp.tile(x[0], 6), reverse=True),
    )


def indexing(x: Any, i: Any) -> Any:
    return (
        x[i],
        jnp.take_along_axis(x, i[:4, None] % 6, 1),
        x.at[i, i].add(1.0),
        x.at[i].subtract(x[1]),
        x.at[i].apply(jnp.cos),
        jax.vmap(lambda row, k: row.at[k].max(0.5))(x, i[:4]),
        (x > 0).at[i].min(False),
        lax.dynamic_update_slice(x, x[:2, :2], (i[0], i[2])),
        jnp.pad(x, 1, mode="edge")[::2, ::-3],
    )


def windows(x: Any, i: Any) -> Any:
    def pool(x: Any) -> Any:
        return lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (2, 2), "SAME")

    image, kernel = x.reshape(1, 3, 4, 2), x.reshape(3, 2, 1, 4)
    return (
        jax.grad(lambda x: (pool(x) ** 2).sum())(x),
        jax.jvp(pool, (x,), (-x,)),
        lax.reduce_window(i, 1, lax.mul, (2,), (1,), "SAME", (2,), (2,)),
        lax.reduce(i, 1, lambda a, b: a + b - a * b, (0,)),
        lax.conv_general_dilated(
            image, kernel, (1, 2), "SAME", None, (2, 1), ("NHWC", "WHIO", "NCWH"), 2
        ),
        jnp.fft.irfft2(jnp.fft.rfft2(x) * 1j),
    )


def samples(x: Any, i: Any) -> Any:
    keys = random.split(random.key(i[0]), 3)
    return jax.vmap(lambda key: random.uniform(key, (2, 3)))(keys)


def functions(x: Any, i: Any) -> Any:
    return (
        lax.fma(x, x, -(x * x)) * 1e7,
        lax.mulhi(i << 28, i << 27),
        (lax.exp2(x), jnp.log2(x + 2), lax.erf(x), jnp.cosh(x), jnp.arctanh(x / 2)),
        (special.gammaln(x + 2), special.digamma(x + 2), special.zeta(x + 3, 2.0)),
        lax.reduce_precision(x, 5, 3),
        lax.bitcast_convert_type(i, jnp.uint8),
        lax.dot(x.astype(jnp.bfloat16), x.T.astype(jnp.bfloat16), precision="highest")
        > 1,
    )


def factors(x: Any, i: Any) -> Any:
    square, tall = x @ x.T + jnp.eye(4), x.T + 1j * x.T[::-1]
    values, vectors = jnp.linalg.eigh(square, UPLO="U", symmetrize_input=False)
    u, s, vh = jnp.linalg.svd(tall, full_matrices=False)
    return (
        (jnp.linalg.cholesky(square), jnp.linalg.cholesky(-square)),
        jnp.linalg.solve(x[:, :4], x),
        lax.linalg.triangular_solve(
            square * 1j, tall, transpose_a=True, conjugate_a=True
        ),
        (jnp.linalg.qr(tall, mode="complete"), jnp.linalg.qr(x, mode="raw")),
        (values, abs(vectors), s, u * s @ vh),
        linalg.lu_factor(x),
    )


def corners(x: Any, i: Any) -> Any:
    def window(initial: Any, combine: Any, size: int) -> Any:
        return lax.reduce_window(x, initial, combine, (1, size), (1, 2), "SAME", (1, 2))

    def bits(dtype: Any, algorithm: lax.RandomAlgorithm) -> Any:
        key = jnp.array([1, 2, 2**32 - 2, 2**32 - 1], jnp.uint32)
        return lax.rng_bit_generator(key, (3, 5), dtype, algorithm)

    double = lax.composite(lambda x, **_: 2 * x, "user.double")
    return (
        [window(2.0, lambda a, b: b + a, size) for size in (3, 40)],
        [window(2.0, lambda a, b: a + b + 0 * a, size) for size in (3, 40)],
        double(x, name="chlo.tan", decomposition="main", window=3),
        bits(jnp.uint32, lax.RandomAlgorithm.RNG_PHILOX),
        bits(jnp.uint8, lax.RandomAlgorithm.RNG_DEFAULT),
    )


def slopes(x: Any, i: Any) -> Any:
    return lax.erf_inv(x[0]), lax.logistic(x[1] - 200)


def texts(function: Callable[..., Any]) -> dict[str, str]:
    jitted = jax.jit(function, keep_unused=True)
    lowered = jitted.lower(X, INDICES)
    return {
        "plain": lowered.as_text(),
        "located": lowered.as_text(debug_info=True),
        "generic": lowered.compiler_ir().operation.get_asm(print_generic_op_form=True),
        "exported": jax.export.export(jitted)(X, INDICES).mlir_module(),
    }


WAYS: dict[Callable[..., Any], str] = {
    loops: "located",
    orders: "plain",
    indexing: "plain",
    windows: "generic",
    samples: "plain",
    functions: "exported",
    factors: "plain",
    corners: "generic",
    slopes: "plain",
}


def record(folder: Path, every_way: bool) -> None:
    # A location names only the file, not this machine's folders.
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    folder.mkdir(parents=True, exist_ok=True)
    arrays = {"x": X, "i": INDICES}
    for function, chosen in WAYS.items():
        name = function.__name__
        for way, text in texts(function).items():
            if every_way or way == chosen:
                (folder / f"{name}.{way}.mlir").write_text(text)
        results = jax.tree.leaves(jax.jit(function)(X, INDICES))
        arrays |= {f"{name}.{n}": result for n, result in enumerate(results)}
    np.savez_compressed(folder / "values.npz", **arrays)


if __name__ == "__main__":
    record(Path(sys.argv[1]) if sys.argv[1:] else FOLDER, len(sys.argv) > 1)
