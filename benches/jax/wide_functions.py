"""The rows of benches/wide/functions.rs and host.rs, in JAX."""

import tempfile
from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random
from jax.scipy import special

type Call = Callable[[], jax.Array]

conv = partial(
    lax.conv_general_dilated,
    window_strides=(1, 1),
    padding="SAME",
    dimension_numbers=("NHWC", "HWIO", "NHWC"),
)
TILE = (1, 2, 2, 1)


@jax.jit
def diffuse(start: jax.Array) -> jax.Array:
    def step(_: jax.Array, u: jax.Array) -> jax.Array:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(0.25 * around)

    return lax.fori_loop(0, 4, step, start)


@jax.jit
def smooth(rows: jax.Array) -> jax.Array:
    return lax.scan(lambda level, row: (0.5 * level + row,) * 2, rows[0], rows)[1]


@jax.jit
def accumulate_rows(x: jax.Array) -> jax.Array:
    return lax.fori_loop(1, len(x), lambda i, x: x.at[i].add(0.5 * x[i - 1]), x)


FUNCTIONS: dict[str, Callable[..., jax.Array]] = {
    "cheap/add": lambda x, y: x + y,
    "cheap/add_row": lambda x, y: x + y,
    "cheap/chain": lambda x, y: (x * y + x) * 3 - y,
    "cheap/floor_divide": lambda x, y: jnp.floor_divide(x * 9, y),
    "cheap/remainder": lambda x, y: jnp.remainder(x * 9, y),
    "transcendental/exp": jnp.exp,
    "transcendental/log": jnp.log,
    "transcendental/tanh": jnp.tanh,
    "transcendental/sin": jnp.sin,
    "transcendental/power": jnp.power,
    "transcendental/arctan2": jnp.arctan2,
    "compare/less": jnp.less,
    "compare/select": lambda x, y: jnp.where(x < y, x, -y),
    "cast/to_f16": lambda x: x.astype(jnp.float16),
    "cast/to_i8": lambda x: jnp.clip(x * 100, -100, 100).astype(jnp.int8),
    "reduce/sum": lambda x: x.sum(),
    "reduce/sum_first": lambda x: x.sum(0),
    "reduce/sum_last": lambda x: x.sum(1),
    "reduce/max_middle": lambda x: x.max(1),
    "reduce/sum_narrow_first": lambda x: x.sum(0),
    "reduce/sum_narrow_last": lambda x: x.sum(1),
    "reduce/var": lambda x: x.var(1),
    "reduce/prod_first": lambda x: (x / 64 + 1).prod(0),
    "reduce/prod_last": lambda x: (x / 64 + 1).prod(1),
    "arg/argmax_first": lambda x: x.argmax(0),
    "arg/argmax_last": lambda x: x.argmax(1),
    "cumulative/cumsum_first": lambda x: x.cumsum(0),
    "cumulative/cumsum_last": lambda x: x.cumsum(1),
    "cumulative/cummax": lambda x: lax.cummax(x, 0),
    "order/sort": lambda x: jnp.sort(x, 1),
    "order/argsort": lambda x: jnp.argsort(x, 0),
    "order/top_k": lambda x: lax.top_k(x, 3)[0],
    "gather/take_rows": lambda x, i: jnp.take(x, i, 0),
    "gather/take_columns": lambda x, i: jnp.take(x, i, 1),
    "gather/take_elements": lambda x, i: x[i],
    "gather/take_along": lambda x, i: jnp.take_along_axis(x, i, 1),
    "scatter/add_rows": lambda x, i: x.at[i].add(x),
    "scatter/max_elements": lambda x, i: x.at[i].max(x),
    "scatter/segment_sum": lambda x, i: jax.ops.segment_sum(x, i, 7),
    "transpose/matrix": jnp.transpose,
    "transpose/cube": lambda x: lax.transpose(x, (2, 0, 1)),
    "transpose/narrow": jnp.transpose,
    "transpose/add": lambda x: x.T + 1,
    "layout/concatenate": lambda x, y: jnp.concatenate([x, y], 1),
    "layout/interleave": lambda x, y: jnp.stack([x, y], -1),
    "layout/pad": lambda x: jnp.pad(x, 1),
    "layout/roll": lambda x: jnp.roll(x, 2, 1),
    "layout/flip": lambda x: jnp.flip(x, 1),
    "product/matmul": jnp.matmul,
    "product/matrix_vector": jnp.matmul,
    "product/vector_matrix": lambda x, y: y @ x,
    "product/batched": jnp.matmul,
    "einsum/scores": partial(jnp.einsum, "bqhd,bkhd->bhqk"),
    "einsum/row_dots": partial(jnp.einsum, "ij,ij->i"),
    "window/conv": conv,
    "window/pointwise": conv,
    "window/depthwise": partial(conv, feature_group_count=19),
    "window/max_pool": lambda x: lax.reduce_window(x, -np.inf, lax.max, TILE, TILE),
    "window/sum_pool": lambda x: lax.reduce_window(x, 0.0, lax.add, (1, 3, 3, 1)),
    "nn/softmax": nn.softmax,
    "nn/log_softmax_narrow": nn.log_softmax,
    "nn/gelu": nn.gelu,
    "nn/standardize": lambda x: nn.standardize(x, 0) + x,
    "control/stencil": diffuse,
    "control/scan_rows": smooth,
    "control/update_rows": accumulate_rows,
    "random/uniform": lambda x, s: random.uniform(random.key(s), x.shape, x.dtype),
    "random/normal": lambda x, s: random.normal(random.key(s), x.shape, x.dtype),
    "random/randint": lambda x, s: random.randint(random.key(s), x.shape, 0, 1000),
    "random/categorical": lambda x, s: random.categorical(random.key(s), x),
    "linalg/cholesky": lambda a, _: jnp.linalg.cholesky(a),
    "linalg/solve": jnp.linalg.solve,
    "linalg/qr": lambda a, _: abs(jnp.linalg.qr(a)[1]),
    "linalg/eigh": lambda a, _: jnp.linalg.eigh(a)[0],
    "linalg/small_solves": jnp.linalg.solve,
    "fft/rfft": lambda x: abs(jnp.fft.rfft(x)),
    "fft/fft2": lambda x: abs(jnp.fft.fft2(x)),
    "special/erf": special.erf,
    "special/gammaln": special.gammaln,
    "special/logsumexp": lambda x: special.logsumexp(x, 1),
    "complex/multiply": lambda x, y: x * y,
    "complex/divide": lambda x, y: x / y,
}


def loader(
    save: Callable[..., None], load: Callable[..., np.ndarray], x: jax.Array
) -> Call:
    folder = tempfile.TemporaryDirectory()
    with open(f"{folder.name}/array", "wb") as file:
        save(file, x)
    return lambda: jax.device_put(load(f"{folder.name}/array"))


def over_leaves(
    wrap: Callable[..., Callable[..., list[jax.Array]]], x: jax.Array
) -> Call:
    leaves = jax.device_put(list(np.asarray(x)))
    double = wrap(partial(jax.tree.map, lambda leaf: leaf * 2))
    return lambda: double(leaves)[-1]


TASKS: dict[str, Callable[[jax.Array], Call]] = {
    "file/load_npy": partial(loader, np.save, np.load),
    "file/load_npz": partial(loader, np.savez, lambda path: np.load(path)["arr_0"]),
    # Both conversions copy, as they do in Rust.
    "convert/from_host": lambda x: partial(jnp.array, np.array(x)),
    "convert/to_host": lambda x: lambda: (np.array(x), x)[1],
    "tree/map_eager": partial(over_leaves, lambda f: f),
    "tree/map_jit": partial(over_leaves, jax.jit),
}
