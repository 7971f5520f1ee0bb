#!/usr/bin/env python3
"""Lower the workloads in JAX, load them in Rust, and compare with those written in Rust.

usage: compare_loaded.py [NAME ...]   (from the project's root, with a Python that has JAX)

Prints each loaded module's time over the Rust function's. Exits with 1 where a loaded
module's results differ from JAX's.
"""

import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

# This import also keeps JAX off our plugin, so it comes before JAX's.
from compare import CHAOTIC, ROUNDS, RUST, RUST_ENV, TOLERANCE, Rows, error, keep_best

# isort: split
import jax
import numpy as np

from workloads import WORKLOADS


def lower(name: str, folder: Path) -> None:
    """Saves the workload's text, its inputs, and the results that JAX gets."""
    function, args = WORKLOADS[name]()
    jitted = jax.jit(function, keep_unused=True)
    (folder / f"{name}.mlir").write_text(jitted.lower(*args).as_text())
    for i, leaf in enumerate(jax.tree.leaves(args)):
        np.save(folder / f"{name}.input{i}.npy", leaf)
    for i, leaf in enumerate(jax.tree.leaves(jitted(*args))):
        np.save(folder / "jax" / f"{name}.{i}.npy", leaf)


def compare(names: list[str], folder: Path) -> bool:
    (folder / "jax").mkdir()
    for name in names:
        lower(name, folder)
    written: Rows = {}
    loaded: Rows = {}
    for _ in range(ROUNDS):
        keep_best(written, [*RUST, f"{folder}/written", *names], RUST_ENV)
        command = [*RUST, f"{folder}/loaded", "--loaded", str(folder), *names]
        keep_best(loaded, command, RUST_ENV)

    print(
        "| workload | written µs | loaded µs | ratio | error |\n|---|--:|--:|--:|--:|"
    )
    ratios, faults = [], []
    for name in names:
        off = error(name, WORKLOADS[name](), folder / "jax", folder / "loaded")
        if not off <= CHAOTIC.get(name, TOLERANCE):
            faults.append(name)
        a, b = written[name]["call_us"], loaded[name]["call_us"]
        ratios.append(b / a)
        print(f"| {name} | {a:.1f} | {b:.1f} | {b / a:.2f} | {off:.0e} |")
    print(f"\nwrong: {', '.join(faults) or 'none'}")
    print(f"geomean {geometric_mean(ratios):.2f} worst {max(ratios):.2f}")
    return not faults


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        agree = compare(sys.argv[1:] or list(WORKLOADS), Path(temporary))
    sys.exit(0 if agree else 1)
