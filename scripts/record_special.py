"""Records exact values of the special functions for tests/suite/special.rs.

They come from mpmath, and from SciPy at zeros, poles, infinities and NaN. Each array has a row for
each argument and a last row of results. Usage: record_special.py [POINTS PER RANGE]
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
import scipy.special

FILE = Path(__file__).resolve().parent.parent / "tests/data/special/values.npz"
EDGES = [0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, np.inf, -np.inf, np.nan]
# Where SciPy does not give the limit.
LIMITS = {
    ("gammaln", -np.inf): np.inf,
    ("beta", np.inf, np.inf): 0.0,
    ("betaln", np.inf, np.inf): -np.inf,
    ("zeta", np.inf, 2.0): 0.0,
    ("i0", np.inf): np.inf,
    ("i0", -np.inf): np.inf,
    ("i1", np.inf): np.inf,
    ("i1", -np.inf): -np.inf,
}

type Real = Any
type Points = list[np.ndarray]


def erfcx(x: Real) -> Real:
    if abs(x) > 1e9:
        return 1 / (x * mp.sqrt(mp.pi)) if x > 0 else mp.inf
    return mp.exp(x * x) * mp.erfc(x)


def erfc(x: Real) -> Real:
    return mp.erfc(max(min(x, 100), -100))


def ndtr(x: Real) -> Real:
    return erfc(-x / mp.sqrt(2)) / 2


def log_ndtr(x: Real) -> Real:
    if x > 0:
        return mp.log1p(-ndtr(-x))
    return mp.log(erfcx(-x / mp.sqrt(2)) / 2) - x * x / 2


def ndtri(p: Real) -> Real:
    guess = mp.mpf(scipy.special.ndtri(float(p)))
    return guess - (ndtr(guess) - p) / mp.npdf(guess)


def beta(a: Real, b: Real) -> Real:
    with mp.workdps(650):
        return mp.beta(a, b)


def betaln(a: Real, b: Real) -> Real:
    return mp.log(abs(beta(a, b)))


def zeta(s: Real, q: Real) -> Real:
    if q < 0:
        count = int(mp.ceil(-q))
        return sum((q + k) ** -int(s) for k in range(count)) + zeta(s, q + count)
    # mpmath's tolerance is absolute.
    with mp.workdps(40 + int(s * mp.log10(1 + abs(q)))):
        return mp.zeta(s, q).real


def lower_gamma(a: Real, x: Real) -> Real:
    if x > a + 1:
        return 1 - upper_gamma(a, x)
    series = mp.hyp1f1(1, a + 1, x, maxterms=10**7)
    return series * mp.exp(a * mp.log(x) - x - mp.loggamma(a + 1))


def upper_gamma(a: Real, x: Real) -> Real:
    if x <= a + 1:
        return 1 - lower_gamma(a, x)
    fraction = mp.mpf(1)
    for n in range(300 + int(3 * mp.sqrt(a)), 0, -1):
        fraction = x + 2 * n - 1 - a - n * (n - a) / fraction
    return mp.exp(a * mp.log(x) - x - mp.loggamma(a)) / fraction


def betainc(a: Real, b: Real, x: Real) -> Real:
    # Enough digits for the sum of the shapes, and for the complement of a tail near 1.
    with mp.workdps(40 + int(abs(mp.log10(a)) + abs(mp.log10(b)))):
        tail = beta_quadrature if min(a, b) > 1e4 else beta_fraction
        y = mp.fsub(1, x, exact=True)
        is_lower = x * (a + b + 2) <= a + 1
        return tail(a, b, x, y) if is_lower else 1 - tail(b, a, y, x)


def beta_weight(a: Real, b: Real, x: Real, y: Real) -> Real:
    return mp.exp(a * mp.log(x) + b * mp.log(y) - betaln(a, b))


def beta_fraction(a: Real, b: Real, x: Real, y: Real) -> Real:
    rest = mp.mpf(1)
    for m in range(600, -1, -1):
        rest = (
            1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / rest
        )
        rest = 1 - (a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)) / rest
    return beta_weight(a, b, x, y) / (a * rest)


def beta_quadrature(a: Real, b: Real, x: Real, y: Real) -> Real:
    """Integrates the density of the log-odds, in units of the distance over which it falls."""
    unit = 1 / (abs(a * y - b * x) + mp.sqrt((a + b) * x * y))
    digits = mp.mp.dps

    def density(distance: Real) -> Real:
        with mp.workdps(digits):
            shift = -distance * unit
            return mp.exp(a * shift - (a + b) * mp.log1p(x * mp.expm1(shift)))

    with mp.workdps(30):
        area = mp.quad(density, [0, 2, 8, 32, 128], method="gauss-legendre")
    return beta_weight(a, b, x, y) * unit * area


def cases(dtype: Any, count: int) -> dict[str, tuple[Callable[..., Real], Points]]:
    generator, limits = np.random.default_rng(0), np.finfo(dtype)
    tiny, huge = 16 * float(limits.tiny), float(limits.max) / 16
    overflow = np.log(float(limits.max))

    def even(low: float, high: float) -> np.ndarray:
        return generator.uniform(low, high, count)

    def wide(low: float = tiny, high: float = huge) -> np.ndarray:
        return np.asarray(np.exp(even(np.log(low), np.log(high))))

    def line(reach: float) -> Points:
        return [np.r_[wide(), -wide(), even(-3, 3), even(-reach, reach)]]

    def near_one() -> np.ndarray:
        return 1 - wide(float(limits.eps), 1)

    bell = np.sqrt(2 * overflow)
    unit = [np.r_[wide(high=1), near_one(), even(0, 1), even(0.4, 0.6)]]
    gammas = [np.r_[wide(), -wide(high=1e4), even(0, 3), even(-12, 12), even(-33, 180)]]
    pair = [np.r_[wide(), even(0, 3), even(0, 30)] for _ in range(2)]
    shape = wide(1, 1e6)
    spread = np.abs(shape + even(-6, 6) * np.sqrt(shape))
    incomplete = [
        np.r_[wide(1e-9, 1e9), even(0, 3), even(0, 100), shape],
        np.r_[wide(1e-9, 1e9), even(0, 3), even(0, 100), spread],
    ]
    a, b = (np.r_[wide(0.1, 10), wide(0.1, 1e3), wide(0.1, 1e3)] for _ in range(2))
    quantiles = scipy.special.betaincinv(a[-count:], b[-count:], even(0, 1))
    fractions = np.r_[even(0, 1), even(0, 1), quantiles.clip(1e-9, 1 - 1e-6)]
    shifted = np.r_[wide(), even(-1, 1), even(0, 30)]
    orders = np.floor(np.r_[even(1, 11), even(1, 11)])

    def around_mean(a: np.ndarray, b: np.ndarray, deviations: float) -> Points:
        mean = 1 / (1 + b / a)
        deviation = np.sqrt(mean / (1 + a / b) / (a + b + 1))
        x = mean + even(-deviations, deviations) * deviation
        return [a, b, x.clip(tiny, 1 - float(limits.eps))]

    resolved = float(limits.eps) ** -2
    betas = np.c_[
        np.array([a, b, fractions]),
        np.array(around_mean(wide(1e3, 1e7), wide(1e3, 1e7), 3)),
        np.array(around_mean(wide(1e3, 1e7), wide(1e3, 1e12), bell)),
        np.array(around_mean(wide(1e6, resolved), wide(1e6, resolved), 4)),
        np.array(around_mean(wide(0.1, 1e3), wide(1e3), 4)),
        np.array([wide(1e-3, 1e5), wide(1e-12, 1), near_one()]),
        np.array([wide(1e-12, 1), wide(1e-3, 1e5), wide(high=1)]),
        np.array([wide(), wide(), even(0, 1)]),
        np.array([[1e13, 1e13, 0.4], [1e13, 1e13, 0.5], [2, 1e13, 1e-13]]).T,
        np.array([[limits.max, limits.max, x] for x in (0.4, 0.5)], float).T,
    ]
    negative = -wide(0.1, 1e4)
    beside_pole = (
        np.ceil(even(0, 1) * negative) + wide(float(limits.eps), 0.1) - negative
    )
    signed_pair = [
        np.r_[
            pair[0],
            even(-12, 12),
            -wide(1e-3, 1e5),
            -wide(high=1e5),
            negative,
            negative,
        ],
        np.r_[
            pair[1],
            even(-12, 12),
            wide(1e-3, 1e9),
            wide(),
            -wide(1e-6, 1e5),
            beside_pole,
        ],
    ]
    high_orders = np.floor(wide(11, 300))
    return {
        "erf": (mp.erf, line(6)),
        "erfc": (erfc, line(bell)),
        "erfcx": (erfcx, line(bell)),
        "erfinv": (mp.erfinv, [np.r_[wide(high=1), -near_one(), even(-1, 1)]]),
        "ndtr": (ndtr, line(bell)),
        "log_ndtr": (log_ndtr, line(bell)),
        "ndtri": (ndtri, unit),
        "gamma": (mp.gamma, gammas),
        "gammaln": (lambda x: mp.loggamma(x).real, gammas),
        "gammasgn": (lambda x: mp.sign(mp.gamma(x)), gammas),
        "digamma": (mp.digamma, gammas),
        "factorial": (mp.factorial, [np.r_[even(0, 12), np.floor(even(0, 180))]]),
        "polygamma": (
            lambda n, x: (-1) ** (n + 1) * mp.factorial(n) * zeta(n + 1, x),
            [
                np.r_[orders, high_orders, orders[:count]],
                np.r_[
                    wide(1e-2, 1e3),
                    even(0, 12),
                    high_orders * wide(0.1, 1),
                    even(-30, 0),
                ],
            ],
        ),
        "zeta": (
            zeta,
            [
                np.r_[1 + wide(1e-3, 19), wide(20, 300), orders[:count] + 1],
                np.r_[wide(1e-2, 1e4), wide(0.1, 100), even(-30, 0)],
            ],
        ),
        "betaln": (betaln, signed_pair),
        "beta": (beta, signed_pair),
        "gammainc": (lower_gamma, incomplete),
        "gammaincc": (upper_gamma, incomplete),
        "betainc": (betainc, list(betas)),
        "i0": (lambda x: mp.besseli(0, x), line(overflow + 5)),
        "i1": (lambda x: mp.besseli(1, x), line(overflow + 5)),
        "i0e": (lambda x: mp.besseli(0, x) * mp.exp(-abs(x)), line(16)),
        "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), line(16)),
        "logit": (lambda p: mp.log(p / (1 - p)), unit),
        "expit": (lambda x: 1 / (1 + mp.exp(-x)), line(overflow)),
        "entr": (lambda x: -x * mp.log(x), pair[:1]),
        "xlogy": (lambda x, y: x * mp.log(y), pair),
        "xlog1py": (lambda x, y: x * mp.log1p(y), [pair[0], shifted]),
        "rel_entr": (lambda x, y: x * mp.log(x / y), pair),
    }


def edges(name: str, arity: int) -> np.ndarray:
    """Every edge as the last argument, and some as the others."""
    others = {"polygamma": [0.0, 1.0, 2.0], "betainc": [0.5, 2.0, -1.0, np.nan]}
    lasts = EDGES
    if name in {"beta", "betaln"}:
        lasts = [0.5, 3.0, -0.25, np.inf, np.nan]
    first = others.get(name, [0.0, 0.5, 1.0, 2.0, -1.5, np.inf, np.nan])
    return np.array(list(itertools.product(*[first] * (arity - 1), lasts))).T


def limit(name: str, exact: Callable[..., Real], point: np.ndarray) -> float:
    if np.isnan(point).any():
        return float("nan")
    value = LIMITS.get((name, *point), getattr(scipy.special, name)(*point))
    is_ordinary = np.isfinite([*point, value]).all() and (point > 0).all()
    is_incomplete = name in {"gammainc", "gammaincc"}
    return float(exact(*map(mp.mpf, point)) if is_ordinary and is_incomplete else value)


def main() -> None:
    mp.mp.dps = 40
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 24
    arrays = {}
    for dtype in (np.float32, np.float64):
        for name, (exact, points) in cases(dtype, count).items():
            inside = np.array(points).astype(dtype).astype(float)
            inside = inside[:, ((inside > 0) | (inside % 1 != 0)).all(0)]
            values = [float(exact(*map(mp.mpf, point))) for point in inside.T]
            outside = edges(name, len(points))
            limits = [limit(name, exact, point) for point in outside.T]
            table = np.c_[np.r_[inside, [values]], np.r_[outside, [limits]]]
            arrays[f"{name} {np.dtype(dtype)}"] = table
    FILE.parent.mkdir(exist_ok=True)
    np.savez_compressed(FILE, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
