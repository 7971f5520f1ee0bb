"""Records complex functions at hard points, for tests/suite/lax/complex.rs.

Each value is NumPy's in extended precision. `agreed` marks the points where JAX gives it too.
"""

import itertools
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)
np.seterr(all="ignore")


def expm1(z: Any) -> Any:
    near = np.expm1(z.real) * np.cos(z.imag) - 2 * np.sin(z.imag / 2) ** 2
    result = np.exp(z) - 1
    result.real = np.where(abs(z.real) < 1, near, result.real)
    return result


def log1p(z: Any) -> Any:
    result = np.log1p(z)
    near = np.log1p(z.real * (z.real + 2) + z.imag**2) / 2
    result.real = np.where(abs(z) < 0.5, near, result.real)
    return result


def from_above(function: Any) -> Any:
    """On the real axis JAX takes the upper side of these cuts, whatever the sign of the zero."""
    return lambda z: function(np.where(z.imag == 0, z.real, z))


UNARY: dict[str, Any] = {
    "abs": np.abs,
    "sign": np.sign,
    "sqrt": from_above(np.sqrt),
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "exp": np.exp,
    "expm1": expm1,
    "log": np.log,
    "log1p": log1p,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "tanh": np.tanh,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "asin": from_above(np.arcsin),
    "acos": from_above(np.arccos),
    "atan": np.arctan,
    "asinh": lambda z: np.arcsinh(np.where(z.real == 0, abs(z.real) + z, z)),
    "acosh": from_above(np.arccosh),
    "atanh": np.arctanh,
}


def grid(parts: list[float], dtype: type) -> Any:
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def agree(ours: Any, theirs: Any) -> Any:
    norm = np.abs(np.nan_to_num(theirs.astype(np.clongdouble), posinf=0, neginf=0))
    allowed = 8 * np.finfo(ours.dtype).eps * norm
    re, im = (
        (a == b) | (np.isnan(a) & np.isnan(b)) | (abs(a - b) <= allowed)
        for a, b in [(ours.real, theirs.real), (ours.imag, theirs.imag)]
    )
    return re & im


def record(dtype: type) -> dict[str, Any]:
    limits = np.finfo(dtype)
    top, tiny = 0.9 * float(limits.max), 1e3 * float(limits.tiny)
    steep = float(np.log(limits.max)) + 0.25
    z = grid([0.0, -0.0, tiny, -1e-4, 0.7, 1, -1, -2.5, 30, -steep, steep, top], dtype)
    z = np.concatenate([z, grid([0.0, -2, np.inf, -np.inf, np.nan], dtype)])
    few = grid([0.0, tiny, -3, top, np.inf], dtype)
    bases = grid([0.0, -0.0, 1, -2, 1e10], dtype)
    exponents = np.array([0, 2, -1, 0.5, 1j, 1.5 - 0.5j], dtype)
    cases = {name: (function, [z]) for name, function in UNARY.items()}
    cases["div"] = (np.divide, [x.ravel() for x in np.meshgrid(few, few)])
    cases["pow"] = (np.power, [x.ravel() for x in np.meshgrid(bases, exponents)])

    arrays: dict[str, Any] = {}
    for name, (function, operands) in cases.items():
        from_jax = np.asarray(getattr(lax, name)(*operands))
        exact = function(*(x.astype(np.clongdouble) for x in operands)).astype(
            from_jax.dtype
        )
        arrays |= {name: exact, f"{name}.agreed": agree(from_jax, exact)}
        if len(operands) == 2:
            arrays[f"{name}.operands"] = np.stack(operands)
    return arrays | {"operands": z[None]}


if __name__ == "__main__":
    folder = Path(__file__).parents[1] / "tests/data/lax"
    folder.mkdir(exist_ok=True)
    for complex_type in [np.complex64, np.complex128]:
        np.savez_compressed(folder / complex_type.__name__, **record(complex_type))
