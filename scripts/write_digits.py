"""Writes examples/digits/digits.npz from scikit-learn's copy of the UCI digits."""

from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

PATH = Path(__file__).resolve().parent.parent / "examples" / "digits" / "digits.npz"


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    np.savez_compressed(PATH, images=images.astype("u1"), labels=labels.astype("u1"))


if __name__ == "__main__":
    main()
