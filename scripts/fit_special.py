"""Derives the polynomials of jax-runtime/src/special/coefficients.rs with mpmath.

Each interpolates its function at Chebyshev points, and has the lowest degree that leaves an error
well below the rounding of its dtype.
"""

import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np

FILE = (
    Path(__file__).resolve().parent.parent / "jax-runtime/src/special/coefficients.rs"
)
NODES = 48
# The same as `LARGE_SHAPE` in incomplete_gamma.rs.
LARGE_SHAPE = 50

type Real = Any
type Function = Callable[[Real], Real]


def chebyshev_series(function: Function, centre: float, radius: float) -> list[Real]:
    angles = [mp.pi * (k + 0.5) / NODES for k in range(NODES)]
    values = [function(centre + radius * mp.cos(angle)) for angle in angles]
    weights = [[mp.cos(n * angle) for angle in angles] for n in range(NODES)]
    series = [2 * mp.fdot(values, row) / NODES for row in weights]
    return [series[0] / 2, *series[1:]]


def powers(series: list[Real], radius: float, tolerance: float) -> list[Real]:
    """Cuts a Chebyshev series short, and rewrites it in powers of the distance from its centre."""
    count = next(n for n in range(1, NODES) if sum(map(abs, series[n:])) < tolerance)
    plain = np.polynomial.chebyshev.cheb2poly(np.array(series[:count], object))
    return [term / mp.mpf(radius) ** n for n, term in enumerate(plain)]


def fit(function: Function, centre: float, radius: float, size: float) -> str:
    """The error is small beside `size`, the least value that the polynomial contributes to."""
    series = chebyshev_series(function, centre, radius)
    single = [str(np.float32(x)) for x in powers(series, radius, size * 2**-26)]
    double = [repr(float(x)) for x in powers(series, radius, size * 2**-55)]
    lists = f"single: &[{', '.join(single)}], double: &[{', '.join(double)}]"
    return f"Polynomial {{ centre: {float(centre)}, {lists} }}"


def scaled_erfcx(q: Real) -> Real:
    x = 3 * (1 + q) / (1 - q)
    return (x + 0.5) * mp.exp(x * x) * mp.erfc(x)


def normal_quantile(log_s: Real) -> Real:
    s = mp.exp(log_s)
    return mp.findroot(lambda z: mp.log(mp.ncdf(-z)) + s * s / 2, s - 1 / s) / s


def log_gamma(t: Real) -> Real:
    return mp.loggamma(1 + t) / (t * (t - 1))


def scaled_bessel(order: int, inverse: Real) -> Real:
    return mp.besseli(order, 1 / inverse) * mp.exp(-1 / inverse) / mp.sqrt(inverse)


def temme_series(count: int, length: int = 70) -> list[list[Real]]:
    """The Taylor series in eta of Temme's c_k, where eta^2 / 2 = mu - log(1 + mu)."""
    # From mu mu' = eta (1 + mu).
    mu = [mp.mpf(0), mp.mpf(1)]
    for n in range(2, length + 1):
        known = sum(k * mu[k] * mu[n + 1 - k] for k in range(2, n))
        mu.append((mu[n - 1] - known) / (n + 1))
    ratio = [mp.mpf(1)]  # eta / mu
    for n in range(1, length):
        ratio.append(-sum(mu[k + 1] * ratio[n - k] for k in range(1, n + 1)))
    # c_k is c_{k-1}' / eta, plus the multiple of 1 / mu that cancels the pole.
    series = [ratio[1:]]
    for _ in range(1, count):
        slope = [n * term for n, term in enumerate(series[-1])][1:]
        series.append([slope[n] - slope[0] * ratio[n] for n in range(1, len(slope))])
    return series


def temme_term(k: int, series: list[Real], eta: Real) -> Real:
    return sum(term * eta**n for n, term in enumerate(series)) / LARGE_SHAPE**k


def main() -> None:
    mp.mp.dps = 50
    tables = {
        "ERFCX": (
            "`(x + 1/2) erfcx(x)` for `x >= 0`, in `(x - 3) / (x + 3)`.",
            fit(scaled_erfcx, 0, 1, 0.5),
        ),
        "NORMAL_QUANTILE": (
            "`-ndtri(p) / s` for `p <= 0.1`, in `log(s)`, where `s = sqrt(-2 log(p))`.",
            fit(normal_quantile, 2.25, 1.5, 0.6),
        ),
        "LOG_GAMMA": (
            "`gammaln(1 + t) / (t (t - 1))` for `t` from 0 to 1.",
            fit(log_gamma, 0.5, 0.5, 0.4),
        ),
        "LOG_REMAINDER": (
            "`(t - log(1 + t)) / t^2` for `t` from -1/2 to 1.",
            fit(lambda t: (t - mp.log1p(t)) / t**2, 0.25, 0.75, 0.3),
        ),
    }
    lines = [
        "//! Written by `scripts/fit_special.py`.\n\nuse super::formula::Polynomial;"
    ]
    for name, (meaning, table) in tables.items():
        lines.append(f"/// {meaning}\npub const {name}: Polynomial = {table};")

    bessel = [fit(partial(scaled_bessel, n), 1 / 16, 1 / 16, 0.4) for n in (0, 1)]
    lines.append(
        "/// `sqrt(x) i0e(x)` and `sqrt(x) i1e(x)` for `x >= 8`, in `1 / x`.\n"
        f"pub const BESSEL: [Polynomial; 2] = [{', '.join(bessel)}];"
    )
    temme = [
        fit(partial(temme_term, k, series), 0, 0.35, 1)
        for k, series in enumerate(temme_series(8))
    ]
    lines.append(
        f"/// Temme's `c_k(eta) / {LARGE_SHAPE}^k` for `abs(eta) <= 0.35`.\n"
        f"pub const TEMME: [Polynomial; {len(temme)}] = [{', '.join(temme)}];"
    )
    FILE.write_text("\n\n".join(lines) + "\n")
    subprocess.run(["rustfmt", FILE], check=True)


if __name__ == "__main__":
    main()
