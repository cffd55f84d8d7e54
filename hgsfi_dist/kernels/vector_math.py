"""NumPy's elementary functions for SIMD vectors: a range reduction, then a polynomial.

They agree with NumPy to a few ulp over all of float64, infinities and NaN included. mpmath derives the
polynomials and tables while the kernels compile.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from hgsfi_dist.kernels.lanes import Lanes, Operand

# Adding this rounds a double to a whole number, and leaves that number in the low bits.
_ROUNDER = 1.5 * 2.0**52
_MANTISSA = 2**52 - 1
_LARGE_ANGLE = 2.0**40


def where(condition: Lanes, chosen: Operand, otherwise: Operand) -> Lanes:
    return condition.select(chosen, otherwise)


def fma(a: Lanes, b: Operand, c: Operand) -> Lanes:
    return a.call("fma", b, c)


def abs(x: Lanes) -> Lanes:
    return x.call("fabs")


def sqrt(x: Lanes) -> Lanes:
    return x.call("sqrt")


def trunc(x: Lanes) -> Lanes:
    return x.call("trunc")


def copysign(magnitude: Operand, sign: Lanes) -> Lanes:
    return sign.like(magnitude).call("copysign", sign)


def at_least(x: Lanes, low: Operand) -> Lanes:
    return where(x < low, low, x)


def clip(x: Lanes, low: float, high: float) -> Lanes:
    return at_least(where(x > high, high, x), low)


def maximum(x: Lanes, y: Lanes) -> Lanes:
    return where(y == y, at_least(x, y), y)


def minimum(x: Lanes, y: Lanes) -> Lanes:
    return where(y == y, where(x > y, y, x), y)


def heaviside(x: Lanes, at_zero: float) -> Lanes:
    return where(x < 0, 0.0, where(x > 0, 1.0, where(x == 0, at_zero, x)))


def exp(x: Lanes) -> Lanes:
    return _scaled_exp(x)


def log(x: Lanes) -> Lanes:
    exponent, _, ratio = _log_parts(x)
    high, low = _split(_ln2, 2)
    return _with_log_limits(x, fma(exponent, high, fma(ratio, 2.0, fma(exponent, low, _log_rest(ratio)))))


def power(base: Lanes, exponent: Lanes) -> Lanes:
    magnitude = abs(base)
    high, low = _long_log(magnitude)
    product = exponent * high
    value = _scaled_exp(product, fma(exponent, low, fma(exponent, high, -product)))
    (value,) = (~(product == product)).rarely(lambda: [where((exponent == 0) | (magnitude == 1), 1.0, value)], [value])

    def with_sign() -> list[Lanes]:
        half = exponent * 0.5
        whole = where(trunc(half) == half, value, -value)
        fractional = where((base < 0) & (magnitude < math.inf), math.nan, value)
        return [where(trunc(exponent) == exponent, whole, fractional)]

    return (base.bits() < 0).rarely(with_sign, [value])[0]


def sin(x: Lanes) -> Lanes:
    return _sine_in_quadrant(*_quadrant_parts(x))


def cos(x: Lanes) -> Lanes:
    sine, cosine, quadrant = _quadrant_parts(x)
    return _sine_in_quadrant(sine, cosine, quadrant + 1)


def tan(x: Lanes) -> Lanes:
    sine, cosine, quadrant = _quadrant_parts(x)
    even = (quadrant & 1) == 0
    return where(even, sine, -cosine) / where(even, cosine, sine)


def arctan(x: Lanes) -> Lanes:
    return copysign(_angle(abs(x), x.like(1.0)), x)


def arcsin(x: Lanes) -> Lanes:
    return copysign(_angle(abs(x), sqrt((1 - x) * (1 + x))), x)


def arccos(x: Lanes) -> Lanes:
    return 2 * _angle(sqrt(1 - x), sqrt(1 + x))


def cosh(x: Lanes) -> Lanes:
    half = _scaled_exp(abs(x), halvings=1)
    return half + 0.25 / half


def sinh(x: Lanes) -> Lanes:
    half, square = _scaled_exp(abs(x), halvings=1), x * x
    series = fma(x * square, _polynomial(square, _sinh_series, 0, 1, 7), x)
    return where(square < 1, series, copysign(half - 0.25 / half, x))


def tanh(x: Lanes) -> Lanes:
    growth, doublings = _exp_parts(2 * clip(abs(x), 0, 20))
    scale = _doubled(x.like(1.0), doublings)
    exp_minus_one = fma(growth, scale, scale - 1)
    return copysign(exp_minus_one / (exp_minus_one + 2), x)


def erf(x: Lanes) -> Lanes:
    size = clip(abs(x), 0, 6)
    square = size * size
    tail = exp(-square) * _polynomial((size - 3) / (size + 3), _erf_tail_series, -0.5, 1 / 3, 17)
    return where(size < 1, x * _polynomial(square, _erf_series, 0, 1, 12), copysign(1 - tail, x))


def _exp_parts(x: Lanes, tail: Lanes | None = None) -> tuple[Lanes, Lanes]:
    """(g, k + _ROUNDER) such that exp(x + tail) = (1 + g) * 2**k."""
    doublings = fma(x, 1 / math.log(2), _ROUNDER)
    rest = _minus_multiple(x, doublings - _ROUNDER, _split(_ln2, 2))
    if tail is not None:
        rest = rest + tail
    return fma(rest * rest, _polynomial(rest, _exp_series, -0.3466, 0.3467, 10), rest), doublings


def _doubled(x: Lanes, doublings: Lanes) -> Lanes:
    """Adds to the exponent field, so the result must be a normal number."""
    return (x.bits() + (doublings.bits() << 52)).doubles()


def _scaled_exp(x: Lanes, tail: Lanes | None = None, halvings: int = 0) -> Lanes:
    growth, doublings = _exp_parts(x, tail)
    doublings = doublings - halvings

    def in_two_steps() -> list[Lanes]:
        """These reach the subnormals and infinity."""
        shift = copysign(256.0, x)
        value = _doubled(1 + growth, doublings - shift) * _doubled(x.like(1.0), shift + _ROUNDER)
        return [where(abs(x) < 750, value, where(x < 0, 0.0, x * math.inf))]

    return (~(abs(x) < 700)).rarely(in_two_steps, [_doubled(1 + growth, doublings)])[0]


def _is_abnormal(x: Lanes) -> Lanes:
    """Anything but a positive normal number. Infinity and NaN overflow the sum."""
    return x.bits() + 2**52 < 2**53


def _log_parts(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """(e, f, s) such that x = (1 + f) * 2**e with 1 + f within √2 of 1, and log(1 + f) = 2 artanh(s)."""
    bias = x.like(2.0**52 + 1023)
    x, bias = _is_abnormal(x).rarely(lambda: [x * 2.0**54, bias + 54], [x, bias])
    root_half = x.like(math.sqrt(0.5)).bits()
    shifted = x.bits() + (x.like(1.0).bits() - root_half)
    biased = ((shifted >> 52) | x.like(2.0**52).bits()).doubles()
    fraction = ((shifted & _MANTISSA) + root_half).doubles() - 1
    return biased - bias, fraction, fraction / (2 + fraction)


def _log_rest(ratio: Lanes) -> Lanes:
    square = ratio * ratio
    return ratio * square * _polynomial(square, _log_series, 0, 0.0295, 8)


def _with_log_limits(x: Lanes, value: Lanes) -> Lanes:
    def limits() -> list[Lanes]:
        return [where(x > 0, where(x < math.inf, value, x), where(x == 0, -math.inf, math.nan))]

    return _is_abnormal(x).rarely(limits, [value])[0]


def _long_log(x: Lanes) -> tuple[Lanes, Lanes]:
    """log(x) as the sum of two doubles, since a power magnifies the error of its logarithm."""
    exponent, fraction, ratio = _log_parts(x)
    twice = ratio + ratio
    ratio_error = fma(-ratio, fraction, fraction - twice) * (1 - ratio)
    high, low = _split(_ln2, 2)
    head = fma(exponent, high, twice)
    tail = fma(exponent, high, -head) + twice + fma(exponent, low, ratio_error) + _log_rest(ratio)
    total = head + tail
    return _with_log_limits(x, total), (head - total) + tail


@lru_cache(1)  # so that a loop which wants both the sine and the cosine reduces its angle once
def _quadrant_parts(x: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """(sin r, cos r, n) such that x = n π/2 + r. Only the low bits of n are meaningful."""
    rounded = fma(x, 2 / math.pi, _ROUNDER)
    rest = _minus_multiple(x, rounded - _ROUNDER, _split(_half_pi, 3))
    rest, rounded = (abs(x) > _LARGE_ANGLE).rarely(lambda: _reduce_large_angle(x), [rest, rounded])
    square = rest * rest
    sine = fma(rest * square, _polynomial(square, _sin_series, 0, 0.618, 6), rest)
    cosine = fma(square, fma(square, _polynomial(square, _cos_series, 0, 0.618, 6), -0.5), 1.0)
    return sine, cosine, rounded.bits()


def _reduce_large_angle(x: Lanes) -> list[Lanes]:
    """Payne and Hanek's reduction: x is m * 2**e for a whole m, and a table holds 2**e / (π/2) modulo 4."""
    exponent = abs(x).bits() >> 52
    whole = copysign(((x.bits() & _MANTISSA) | x.like(2.0**52).bits()).doubles(), x)
    first, second, third = (exponent.look_up(f"quadrants{i}", part) for i, part in enumerate(_quadrant_table()))
    head, middle = whole * first, whole * second
    quadrants = fma((head * 0.25).call("rint"), -4.0, head) + fma(whole, first, -head)
    rounded = quadrants + middle + _ROUNDER
    rest = (quadrants - (rounded - _ROUNDER)) + middle + fma(whole, third, fma(whole, second, -middle))
    return [fma(rest, math.pi / 2, x - x), rounded]  # x - x turns infinity into NaN


def _sine_in_quadrant(sine: Lanes, cosine: Lanes, quadrant: Lanes) -> Lanes:
    return (where((quadrant & 1) == 0, sine, cosine).bits() ^ ((quadrant & 2) << 62)).doubles()


def _angle(rise: Lanes, run: Lanes) -> Lanes:
    """arctan(rise/run) for operands of at least zero, measured from the nearest multiple of π/4."""
    flat, steep = rise < run * math.tan(math.pi / 8), rise > run * math.tan(3 * math.pi / 8)
    slope = where(flat, rise, where(steep, -run, rise - run)) / where(flat, run, where(steep, rise, rise + run))
    square = slope * slope
    offset = fma(slope * square, _polynomial(square, _arctan_series, 0, 0.1716, 11), slope)
    return where(flat, 0.0, where(steep, math.pi / 2, math.pi / 4)) + offset


def _minus_multiple(x: Lanes, multiple: Lanes, parts: tuple[float, ...]) -> Lanes:
    for part in parts:
        x = fma(multiple, -part, x)
    return x


def _polynomial(x: Lanes, series: Callable[[Any, Any], Any], low: float, high: float, terms: int) -> Lanes:
    """Even and odd terms run as two chains, which halves the latency of Horner's rule."""
    coefficients, square = _chebyshev_fit(series, low, high, terms), x * x
    chains = [x.like(coefficient) for coefficient in coefficients[:2]]
    for i, coefficient in enumerate(coefficients[2:]):
        chains[i % 2] = fma(chains[i % 2], square, coefficient)
    return fma(chains[terms % 2], x, chains[1 - terms % 2])


@cache
def _precise(bits: int) -> Any:
    import mpmath

    context = mpmath.mp.clone()
    context.prec = bits
    return context


@cache
def _chebyshev_fit(series: Callable[[Any, Any], Any], low: float, high: float, terms: int) -> list[float]:
    mp = _precise(200)
    return [float(coefficient) for coefficient in mp.chebyfit(lambda z: series(mp, z), [low, high], terms)]


@cache
def _split(number: Callable[[Any], Any], count: int) -> tuple[float, ...]:
    """Doubles that sum to the number, the largest first."""
    rest, parts = number(_precise(200)), []
    for _ in range(count):
        parts.append(float(rest))
        rest -= parts[-1]
    return tuple(parts)


@cache
def _quadrant_table() -> list[tuple[float, ...]]:
    mp, rows = _precise(1300), []
    for biased in range(2048):
        turns = mp.ldexp(1 / (2 * mp.pi), biased - 1075)
        rest = 4 * (turns - mp.nint(turns))
        # On this grid, the sums in `_reduce_large_angle` are exact.
        first = mp.ldexp(mp.nint(mp.ldexp(rest, 50)), -50)
        second = float(rest - first)
        rows.append((float(first), second, float(rest - first - second)))
    return list(zip(*rows, strict=True))


def _ln2(mp: Any) -> Any:
    return mp.log(2)


def _half_pi(mp: Any) -> Any:
    return mp.pi / 2


# What each polynomial approximates: its function, less the leading terms, in z = r or z = r².


def _exp_series(mp: Any, z: Any) -> Any:
    return (mp.expm1(z) - z) / z**2


def _log_series(mp: Any, z: Any) -> Any:
    return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def _sin_series(mp: Any, z: Any) -> Any:
    return (mp.sinc(mp.sqrt(z)) - 1) / z


def _cos_series(mp: Any, z: Any) -> Any:
    return (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2


def _sinh_series(mp: Any, z: Any) -> Any:
    return (mp.sinh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def _erf_series(mp: Any, z: Any) -> Any:
    return mp.erf(mp.sqrt(z)) / mp.sqrt(z)


def _erf_tail_series(mp: Any, z: Any) -> Any:
    x = 3 * (1 + z) / (1 - z)
    return mp.erfc(x) * mp.exp(x * x)


def _arctan_series(mp: Any, z: Any) -> Any:
    return (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z
