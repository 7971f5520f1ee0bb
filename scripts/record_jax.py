"""Records JAX's results for the rows in tests/suite/recorded into tests/data/jax.

Usage: record_jax.py [--all] [FAMILY ...]

A row that is already recorded, with the same inputs, is kept unless --all is given.
tests/suite/recorded/mod.rs explains the rows, and recording.rs beside it the files.
"""

import argparse
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import jax.scipy.linalg
import jax.scipy.special
import numpy as np

TESTS = Path(__file__).resolve().parent.parent / "tests"
ROWS = TESTS / "suite" / "recorded"
DATA = TESTS / "data" / "jax"

INPUT = re.compile(r'^\s*let (\w+) =\s+"([^"]*)";', re.MULTILINE)
ROW = re.compile(r'^\s*\(([\w, ]*)\)\s+"([^"]*)"\s+=>(.*?);$', re.MULTILINE | re.DOTALL)
WIDE_DTYPES = {"int64", "uint64", "float64", "complex128"}
# The same as in harness.rs.
COTANGENTS = np.array([0.5, -1.5, 2.0, -0.75, 1.25, -3.0, 0.25])

DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"]
DTYPES += ["f2", "bfloat16", "f4", "f8", "c8", "c16"]

NAMES: dict[str, Any] = {
    "jax": jax,
    "jnp": jnp,
    "np": np,
    "lax": jax.lax,
    "nn": jax.nn,
    "random": jax.random,
    "jsp": jax.scipy,
    "special": jax.scipy.special,
    "dtypes": [jnp.dtype(name) for name in DTYPES],
    "inf": np.inf,
    "nan": np.nan,
}
for short, dtype in {"f": "float32", "d": "float64", "i": "int32"}.items():
    NAMES[f"{short}array"] = lambda data, dtype=dtype: np.asarray(data, dtype)


@dataclass(frozen=True)
class Row:
    inputs: tuple[str, ...]
    python: str
    options: frozenset[str]

    @property
    def has_gradient(self) -> bool:
        return not self.options & {"eager", "no_gradient"}

    @property
    def header(self) -> str:
        """Everything that the recording depends on, but for the values of the inputs."""
        marks = " x64" * bool(self.options & {"wide", "x64"})
        marks += " value" * (not self.has_gradient)
        return f"row{marks} ({', '.join(self.inputs)}) {self.python}"


def read_rows(source: str) -> list[Row]:
    return [
        Row(
            tuple(re.findall(r"\w+", inputs)),
            python,
            frozenset(re.findall(r", (eager|no_gradient|wide|x64)\b", rest)),
        )
        for inputs, python, rest in ROW.findall(source)
    ]


def read_inputs(source: str) -> dict[str, np.ndarray]:
    inputs: dict[str, np.ndarray] = {}
    with jax.enable_x64():
        for name, python in INPUT.findall(source):
            inputs[name] = np.asarray(eval(python, NAMES | inputs))
    return inputs


def show_number(number: Any) -> str:
    if np.iscomplexobj(number):
        return f"{show_number(number.real)},{show_number(number.imag)}"
    if number.dtype == np.bool_:
        return str(int(number))
    is_half = number.dtype.name in {"float16", "bfloat16"}
    return str(np.float32(number) if is_half else number).removesuffix(".0")


def show(label: str, array: Any) -> str:
    array = np.asarray(array)
    shape = ",".join(map(str, array.shape))
    numbers = map(show_number, array.flat)
    return " ".join([label, f"{array.dtype.name}[{shape}]", *numbers])


def is_inexact(array: Any) -> bool:
    return bool(jnp.issubdtype(array.dtype, jnp.inexact))


def leaves(tree: Any) -> list[Any]:
    arrays = [jnp.asarray(leaf) for leaf in jax.tree.leaves(tree)]
    return [
        jax.random.key_data(x) if jnp.issubdtype(x.dtype, jax.dtypes.prng_key) else x
        for x in arrays
    ]


def cotangent(result: Any, position: int) -> Any:
    places = np.arange(result.size).reshape(result.shape) + position
    weights = COTANGENTS.take(places % len(COTANGENTS))
    if jnp.iscomplexobj(result):
        weights = weights + 1j * COTANGENTS.take((places + 3) % len(COTANGENTS))
    return jnp.asarray(weights, result.dtype)


def gradients(row: Row, arguments: dict[str, Any]) -> list[Any]:
    """The cotangents of the row's inexact inputs, or none if JAX has no derivative."""
    varied = [name for name in row.inputs if is_inexact(arguments[name])]

    def inexact_results(*values: Any) -> list[Any]:
        names = NAMES | arguments | dict(zip(varied, values, strict=True))
        return list(filter(is_inexact, leaves(eval(row.python, names))))

    try:
        results, pull_back = jax.vjp(inexact_results, *map(arguments.get, varied))
        weights = [cotangent(result, index) for index, result in enumerate(results)]
        return list(pull_back(weights)) if results else []
    except (NotImplementedError, TypeError, ValueError) as error:
        print(f"no gradient for {row.python}: {str(error).splitlines()[0]}")
        return []


def record(row: Row, inputs: dict[str, np.ndarray]) -> str:
    is_wide = any(inputs[name].dtype.name in WIDE_DTYPES for name in row.inputs)
    with jax.enable_x64(is_wide or bool(row.options & {"wide", "x64"})):
        arguments = {name: jnp.asarray(inputs[name]) for name in row.inputs}
        values = leaves(eval(row.python, NAMES | arguments))
        lines = [row.header, *(show("  value", value) for value in values)]
        if row.has_gradient and any(map(is_inexact, arguments.values())):
            lines += [show("  gradient", x) for x in gradients(row, arguments)]
    return "\n".join(lines)


def record_family(path: Path, afresh: bool) -> bool:
    """Writes one family's file, and tells whether JAX could run every row."""
    source = path.read_text()
    inputs = read_inputs((ROWS / "inputs.rs").read_text() + source)
    rows = {row.header: row for row in read_rows(source)}
    used = sorted({name for row in rows.values() for name in row.inputs} & set(inputs))
    input_lines = {name: show(f"input {name}", inputs[name]) for name in used}

    file = DATA / f"{path.stem}.txt"
    old_text = file.read_text() if file.exists() and not afresh else ""
    old = {entry.split("\n")[0]: entry for entry in re.split(r"\n(?! )", old_text)}
    entries = [f"# Written by scripts/record_jax.py with JAX {jax.__version__}."]
    entries += input_lines.values()
    complete = True
    for header, row in rows.items():
        if header in old and all(input_lines.get(name) in old for name in row.inputs):
            entries.append(old[header])
            continue
        try:
            entries.append(record(row, inputs))
        except Exception as error:  # noqa: BLE001 - a row is arbitrary Python
            print(f"{path.name}: {row.python}: {error!r}", file=sys.stderr)
            complete = False
    file.write_text("\n".join(entries) + "\n")
    return complete


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="record every row afresh")
    parser.add_argument("families", nargs="*", help="the default is every family")
    arguments = parser.parse_args()
    paths = [ROWS / f"{family}.rs" for family in arguments.families] or [
        path for path in sorted(ROWS.glob("*.rs")) if "\nfamily! {" in path.read_text()
    ]
    DATA.mkdir(parents=True, exist_ok=True)
    outcomes = [record_family(path, arguments.all) for path in paths]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
