"""Derives the polynomials of jax-kernels/src/math/coefficients.rs with mpmath.

Each is a weighted minimax fit by Lawson's iteration. Its coefficients are rounded one at a time,
and those that remain are fitted again to make up for the rounding.
"""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

FILE = Path(__file__).resolve().parent.parent / "jax-kernels/src/math/coefficients.rs"
NODES = 128
mp.mp.dps = 120

type Real = Any
type Function = Callable[[Real], Real]


@dataclass
class Fit:
    """`weight` turns an error of the polynomial into the relative error of the final result."""

    function: Function
    weight: Function
    start: Real
    end: Real
    terms: int

    def coefficients(self, dtype: type[np.floating]) -> str:
        angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
        xs = [
            mp.mpf(self.start) + (self.end - self.start) * mp.sin(a / 2) ** 2
            for a in angles
        ]
        ys, weights = list(map(self.function, xs)), list(map(self.weight, xs))
        powers = [[x**n for x in xs] for n in range(2 * self.terms)]

        def solve(emphasis: list[Real], fixed: list[Real]) -> list[Real]:
            scales = [e * w**2 for e, w in zip(emphasis, weights)]
            rests = [s * (y - value(fixed, x)) for s, x, y in zip(scales, xs, ys)]
            moments = [mp.fdot(scales, row) for row in powers]
            free = range(len(fixed), self.terms)
            gram = [[moments[i + j] for j in free] for i in free]
            return [
                *fixed,
                *mp.lu_solve(gram, [mp.fdot(rests, powers[i]) for i in free]),
            ]

        def errors(series: list[Real]) -> list[Real]:
            return [abs(w * (value(series, x) - y)) for w, x, y in zip(weights, xs, ys)]

        emphasis = [1] * NODES
        for _ in range(6):
            emphasis = [a * b for a, b in zip(emphasis, errors(solve(emphasis, [])))]
        rounded: list[Real] = []
        for n in range(self.terms):
            rounded.append(float(dtype(solve(emphasis, rounded)[n])))
        print(
            f"  {dtype.__name__}: error 2^{float(mp.log(max(errors(rounded)), 2)):.1f}"
        )
        return f"&[{', '.join(str(dtype(x)) for x in rounded)}]"


def value(series: list[Real], x: Real) -> Real:
    total = 0
    for coefficient in reversed(series):
        total = total * x + coefficient
    return total


def polynomial(name: str, meaning: str, single: Fit, **double: Real) -> str:
    """`double` is what differs for `f64`."""
    print(name)
    narrow = single.coefficients(np.float32)
    wide = replace(single, **double).coefficients(np.float64)
    fields = f"single: {narrow}, double: {wide}"
    return f"/// {meaning}\npub const {name}: Polynomial = Polynomial {{ {fields} }};"


def in_squares(function: Function, weight: Function, end: Real, terms: int) -> Fit:
    return Fit(
        lambda s: function(mp.sqrt(s)), lambda s: weight(mp.sqrt(s)), 0, end**2, terms
    )


def inverse_ratio(
    name: str, meaning: str, w: Function, radius: float, terms: int
) -> str:
    def ratio(t: Real) -> Real:
        x = mp.sqrt(-mp.expm1(-w(t)))
        return mp.erfinv(x) / x

    print(name)
    series = Fit(ratio, lambda t: 1 / ratio(t), -radius, radius, terms).coefficients(
        np.float64
    )
    return f"/// {meaning}\npub const {name}: &[f64] = {series};"


def main() -> None:
    # The margin is for arguments whose reduction rounds the other way.
    half_ln2, eighth_turn = 1.001 * mp.ln2 / 2, 1.001 * mp.pi / 4
    mantissas = mp.sqrt(0.5) - 1, mp.sqrt(2) - 1
    items = [
        polynomial(
            "EXP",
            "`(e^r - 1 - r) / r^2` for `|r| <= ln 2 / 2`.",
            Fit(
                lambda r: (mp.expm1(r) - r) / r**2,
                lambda r: r**2 / mp.expm1(r),
                -half_ln2,
                half_ln2,
                5,
            ),
            terms=11,
        ),
        polynomial(
            "HALVED_EXP",
            "`((e^(2r) - 1) / 2 - r) / r^2` for `|r| <= ln 2 / 4`.",
            Fit(
                lambda r: (mp.expm1(2 * r) / 2 - r) / r**2,
                abs,
                -half_ln2 / 2,
                half_ln2 / 2,
                5,
            ),
            terms=10,
        ),
        polynomial(
            "POWER_OF_TWO",
            "`2^r` for `|r| <= 1/2`, to the accuracy that `erf` needs.",
            Fit(lambda r: 2**r, lambda r: 2**-r / 5, -0.5, 0.5, 6),
            terms=12,
        ),
        polynomial(
            "LOG",
            "`(ln(1 + f) - f) / f^2` for `1 + f` within a factor of `sqrt 2` of 1.",
            Fit(
                lambda f: (mp.log1p(f) - f) / f**2,
                lambda f: f**2 / mp.log1p(f),
                *mantissas,
                8,
            ),
            terms=20,
        ),
        polynomial(
            "ATANH",
            "`(atanh(s) - s - s^3 / 3) / s^5` in powers of `s^2`, for `|s| <= 3 - sqrt 8`.",
            in_squares(
                lambda s: (mp.atanh(s) - s - s**3 / 3) / s**5,
                lambda s: s**4,
                3 - mp.sqrt(8),
                3,
            ),
            terms=7,
        ),
        polynomial(
            "CBRT",
            "`cbrt(1 + f)` to half the digits, for `1 + f` within a factor of `sqrt 2` of 1.",
            Fit(lambda f: mp.cbrt(1 + f), lambda _: 1, *mantissas, 5),
            terms=10,
        ),
        polynomial(
            "SIN",
            "`(sin(r) - r) / r^3` in powers of `r^2`, for `|r| <= pi / 4`.",
            in_squares(
                lambda r: (mp.sin(r) - r) / r**3, lambda r: r**2, eighth_turn, 3
            ),
            terms=6,
        ),
        polynomial(
            "COS",
            "`(cos(r) - 1) / r^2` in powers of `r^2`, for `|r| <= pi / 4`.",
            in_squares(
                lambda r: (mp.cos(r) - 1) / r**2, lambda r: r**2, eighth_turn, 4
            ),
            terms=7,
        ),
        polynomial(
            "ATAN",
            "`(atan(t) - t) / t^3` in powers of `t^2`, for `|t| <= 1`.",
            in_squares(
                lambda t: (mp.atan(t) - t) / t**3, lambda t: t**3 / mp.atan(t), 1, 8
            ),
            terms=20,
        ),
        polynomial(
            "ERF_NEAR",
            "`erf(x) / x - 1` in powers of `x^2`, for `|x| <= 1`.",
            in_squares(lambda x: mp.erf(x) / x - 1, lambda x: x / mp.erf(x), 1, 6),
            terms=12,
        ),
        polynomial(
            "ERF_FAR",
            "`log2(1 - erf(1 + t))` for `t` from 0 to 3, or to 5 in `f64`.",
            Fit(
                lambda t: mp.log(mp.erfc(1 + t), 2),
                lambda t: mp.erfc(1 + t) + 2**-22,
                0,
                3,
                6,
            ),
            weight=lambda t: mp.erfc(1 + t) + 2**-50,
            end=5,
            terms=18,
        ),
        inverse_ratio(
            "ERF_INV_CENTRE",
            "`erf_inv(x) / x` in powers of `w - 2.5`, for `w = -ln(1 - x^2)` up to 5.",
            lambda t: t + 2.5,
            2.5,
            23,
        ),
        inverse_ratio(
            "ERF_INV_TAIL",
            "The same in powers of `sqrt(w) - 4.125`, for `w` from 5 on.",
            lambda t: (t + 4.125) ** 2,
            1.89,
            32,
        ),
    ]
    header = """//! Minimax polynomials, with the constant term first. `scripts/fit_kernels.py` writes this file.

#![allow(clippy::approx_constant, reason = "a fitted coefficient may lie near a constant")]

use super::floats::Polynomial;"""
    FILE.write_text("\n\n".join([header, *items]) + "\n")
    subprocess.run(["rustfmt", "--edition", "2024", FILE], check=True)


if __name__ == "__main__":
    main()
