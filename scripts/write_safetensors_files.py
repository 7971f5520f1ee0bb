"""Writes the files in tests/data/safetensors with Python's safetensors, for tests/suite/io.rs."""

from pathlib import Path

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

FOLDER = Path(__file__).resolve().parent.parent / "tests" / "data" / "safetensors"
DTYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
DTYPES += ["f2", "bfloat16", "f4", "f8", "c8"]


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    numbers = np.arange(6).reshape(2, 3)
    files = {
        "dtypes": {np.dtype(code).name: numbers.astype(code) for code in DTYPES},
        "shapes": {"scalar": np.array(2**53 + 1), "empty": np.zeros((0, 3), "f4")},
        "float8": {"weights": numbers.astype(ml_dtypes.float8_e4m3fn)},
    }
    for name, arrays in files.items():
        metadata = {"format": "pt"} if name == "dtypes" else None
        save_file(arrays, FOLDER / f"{name}.safetensors", metadata)


if __name__ == "__main__":
    main()
