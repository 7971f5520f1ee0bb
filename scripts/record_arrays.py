"""Records in tests/data/arrays what JAX and NumPy give, for tests/suite/arrays to compare with."""

import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import random

TESTS = Path(__file__).resolve().parent.parent / "tests"
FOLDER = TESTS / "data" / "arrays"
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
DTYPES = ["bool", "int8", "int16", "int32", "int64", *UNSIGNED, *FLOATS]
DTYPES += ["complex64", "complex128"]


def promotion() -> str:
    """A row for each dtype: its name, then its sum with each dtype and with 1, 1.0 and 1j."""
    arrays = [jnp.ones(1, dtype) for dtype in DTYPES]
    rows = [[x.dtype, *((x + y).dtype for y in [*arrays, 1, 1.0, 1j])] for x in arrays]
    return "".join(" ".join(f"{d!s:10}" for d in row).rstrip() + "\n" for row in rows)


def indexing() -> dict[str, jax.Array]:
    """Reads and updates at each index that the test spells in NumPy's notation."""
    source = (TESTS / "suite" / "arrays" / "indexing.rs").read_text()
    x = jnp.arange(60, dtype="int32").reshape(3, 4, 5)
    recorded = {}
    for form in re.findall(r'^ *"(.*)" =>', source, re.MULTILINE):
        place = x.at[eval(f"np.s_[{form}]", {"np": np, "a": np.array})]
        read = place.get(mode="clip")
        ramp = jnp.arange(read.size, dtype="int32").reshape(read.shape)
        recorded[f"{form} reads"] = jnp.stack(
            [read, place.get(mode="fill", fill_value=-1)]
        )
        recorded[f"{form} updates"] = jnp.stack(
            [place.set(-read), place.add(ramp), place.max(2 * ramp, mode="clip")]
        )
    return recorded


def streams() -> dict[str, jax.Array]:
    key = random.key(42)
    seeds = [np.int32(-7), np.uint32(2**32 - 1), np.int64(-7), np.uint64(2**63 + 5)]
    recorded = {
        "keys": jnp.stack([random.key_data(random.key(seed)) for seed in seeds]),
        "split": random.key_data(random.split(key)),
        "split_many": random.key_data(random.split(key, (2, 3))),
        "fold_in": random.key_data(random.fold_in(key, 2**32 - 3)),
        "rows": random.permutation(key, jnp.arange(12, dtype="int32").reshape(6, 2)),
    }
    for count in [0, 1, 10, 2000]:
        order = random.permutation(key, count)
        recorded[f"permutation {count}"] = order.astype("int32")
    for dtype in UNSIGNED:
        recorded[f"bits {dtype}"] = random.bits(key, (3, 11), dtype)
    for dtype in FLOATS:
        # An npz file has no name for bfloat16.
        stored = "float64" if dtype == "float64" else "float32"
        for name, sample in {
            "uniform": random.uniform(key, (3, 33), dtype),
            "between": random.uniform(key, (3, 33), dtype, -2, 5),
            "normal": random.normal(key, (3, 33), dtype),
        }.items():
            recorded[f"{name} {dtype}"] = sample.astype(stored)
    return recorded


def printed() -> dict[str, np.ndarray]:
    thirds = np.arange(-2, 22) / 3
    lists = {
        "booleans": ([[True, False], [True, True]], "?"),
        "only true": ([True, True], "?"),
        "integers": ([[-128, 5], [0, 127]], "i1"),
        "largest integer": ([2**64 - 1, 0], "u8"),
        "wrapped integers": (np.arange(60).reshape(2, 30) * 7, "i4"),
        "four axes": (np.arange(16).reshape(2, 2, 2, 2), "i4"),
        "empty": (np.zeros((2, 0)), "f4"),
        "shortened": (np.arange(1001), "i4"),
        "shortened matrix": (np.arange(1200).reshape(30, 40) / 8, "f4"),
        "shortened cube": (np.arange(1400).reshape(7, 2, 100), "i2"),
        "thirds 16": (thirds, "f2"),
        "thirds 32": (thirds, "f4"),
        "thirds 64": (thirds.reshape(2, 1, 12), "f8"),
        "zeros": ([0.0, -0.0], "f4"),
        "not finite": ([1.5, np.nan, np.inf, -np.inf], "f4"),
        "only not finite": ([np.nan, -np.inf], "f8"),
        "small": ([1e-5, 1.5e-5, 0], "f4"),
        "nearly small": ([1e-4, 1e-3], "f4"),
        "large 16": ([1000, 2000], "f2"),
        "large 32": ([1e6, 2.5e6, np.nan], "f4"),
        "large 64": ([1e7, 2.5e7], "f8"),
        "spread": ([1, 1001, -0.3], "f4"),
        "long exponents": ([1e-300, 1.25, 1e300], "f8"),
        "rounded": ([0.999999999, 0.1 + 0.2], "f8"),
        "complex": ([1 + 2j, -1.5 - 0.25j], "c8"),
        "complex not finite": ([complex(np.nan, 1), complex(1e9, -np.inf)], "c16"),
    }
    arrays = {name: np.array(values, dtype) for name, (values, dtype) in lists.items()}
    for value in [0.1, -0.0, 3.0, 1e-4, 1.5e-5, 1e7, 1e16, np.nan, -np.inf]:
        arrays |= {f"{value} {dtype}": np.array(value, dtype) for dtype in ["f4", "f8"]}
    for number in [True, -3, 1 - 2.5j, 2j, complex(np.nan, np.nan), 1e20 + 1e-7j]:
        arrays[str(number)] = np.array(number)
    return arrays


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    FOLDER.mkdir(parents=True, exist_ok=True)
    (FOLDER / "promotion.txt").write_text(promotion())
    arrays = printed()
    texts = [f"# {name}\n{array!s}\n" for name, array in arrays.items()]
    (FOLDER / "display.txt").write_text("".join(texts))
    np.savez_compressed(FOLDER / "display.npz", allow_pickle=False, **arrays)
    np.savez_compressed(FOLDER / "indexing.npz", allow_pickle=False, **indexing())
    np.savez_compressed(FOLDER / "random.npz", allow_pickle=False, **streams())


if __name__ == "__main__":
    main()
