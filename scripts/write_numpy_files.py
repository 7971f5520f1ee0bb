"""Writes the files in tests/data/numpy with NumPy and JAX, for tests/suite/io.rs to read."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "data" / "numpy"
DTYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
DTYPES += ["f2", "f4", "f8", "c8", "c16"]


def every_dtype(byte_order: str) -> dict[str, np.ndarray]:
    """[[0, 1, 2], [3, 4, 5]] in each dtype, under the dtype's name."""
    numbers = np.arange(6).reshape(2, 3)
    return {np.dtype(code).name: numbers.astype(byte_order + code) for code in DTYPES}


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    arrays = {
        "fortran": np.asfortranarray(np.arange(12, dtype="i4").reshape(2, 3, 2)),
        "big_endian": np.array([1.5, -2.0], ">f4"),
        "big_endian_complex": np.array([[1.5 - 2j, 1], [2, 3j]], ">c16", order="F"),
        "scalar": np.array(2**53 + 1, "i8"),
        "empty": np.zeros((0, 3), "f4"),
        "objects": np.array([{}, None], object),
        "text": np.array(["one", "two"]),
        "dates": np.array(["2020-01-01"], "datetime64[D]"),
        "records": np.zeros(2, [("x", "f4"), ("y", "i4")]),
    }
    for name, array in arrays.items():
        np.save(FOLDER / f"{name}.npy", array)
    jnp.save(FOLDER / "bfloat16.npy", jnp.array([1.5, -2.0], jnp.bfloat16))
    with (FOLDER / "version_2.npy").open("wb") as file:
        np.lib.format.write_array(file, np.array([7, 8], "u2"), version=(2, 0))

    np.savez(FOLDER / "little_endian.npz", allow_pickle=False, **every_dtype("<"))
    np.savez_compressed(
        FOLDER / "compressed_big_endian.npz", allow_pickle=False, **every_dtype(">")
    )


if __name__ == "__main__":
    main()
