"""Derives the constants and polynomials of core/math, and prints core/math/coefficients.h.

    python tools/fit_polynomials.py | clang-format > core/math/coefficients.h

The committed header defines the results' bits. A new fit may differ in its last digits.
"""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp
import numpy as np

mp.mp.dps = 80
FLOAT32, FLOAT64 = 24, 53
Curve = Callable[[mp.mpf], mp.mpf]


@dataclass
class Fit:
    """A polynomial p that minimizes the largest |p(x) - target(x)| * weight(x) on an interval."""

    name: str
    meaning: str
    interval: tuple[float, float]
    target: Curve
    weight: Curve
    terms: dict[int, int]  # By precision.
    constant_last: bool = False  # Saves one rounding at the size of the result.


def rounded(value: mp.mpf, bits: int) -> mp.mpf:
    with mp.workprec(bits):
        return +value


def minimax(matrix: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Lawson's algorithm: least squares, again and again with more weight on the worst points."""
    scales = np.abs(matrix).max(axis=0)
    basis, triangle = np.linalg.qr(matrix / scales)
    emphasis = np.ones(len(values))
    for _ in range(200):
        weighted = basis.T * emphasis
        solution = np.linalg.solve(weighted @ basis, weighted @ values)
        emphasis *= np.abs(basis @ solution - values)
        emphasis = emphasis / emphasis.max() + 1e-9
    return np.linalg.solve(triangle, solution) / scales


def solve(fit: Fit, bits: int) -> tuple[list[mp.mpf], float]:
    """Rounds one coefficient at a time, and lets the later ones make up for it."""
    low, high = fit.interval
    points = [low + (high - low) * (1 - mp.cospi((i + 0.5) / 400)) / 2 for i in range(400)]
    samples = [(x, fit.target(x), fit.weight(x)) for x in points]
    coefficients = [mp.mpf(0)] * fit.terms[bits]
    matrix = np.array([[float(w * x**k) for k in range(len(coefficients))] for x, _, w in samples])

    def errors() -> np.ndarray:
        descending = coefficients[::-1]
        return np.array([float((y - mp.polyval(descending, x)) * w) for x, y, w in samples])

    # The first passes only win back the digits that float64 algebra loses.
    for first in [0, 0, *range(len(coefficients))]:
        for k, change in enumerate(minimax(matrix[:, first:], errors()), first):
            coefficients[k] += float(change)
        coefficients[first] = rounded(coefficients[first], bits)
    return coefficients, float(np.abs(errors()).max())


def of_square(curve: Curve) -> Curve:
    return lambda square: curve(mp.sqrt(square))


def log_ratio(s: mp.mpf) -> mp.mpf:
    return 2 * mp.atanh(s)


def from_reciprocal(t: mp.mpf) -> mp.mpf:
    return 1 / (t + mp.mpf(0.5)) - 1


# The intervals have some room for the rounding errors of argument reduction.
FITS = [
    Fit("exp_series", "e^r = 1 + r + r^2 p(r)", (-0.3467, 0.3467),
        lambda r: (mp.expm1(r) - r) / r**2, lambda r: r**2 / mp.exp(r), {FLOAT32: 5, FLOAT64: 10}),
    Fit("coth_series", "r coth(r / 2) = 2 + r^2 p(r^2)", (0, 0.3467**2),
        of_square(lambda r: (r * mp.coth(r / 2) - 2) / r**2), of_square(lambda r: r**3 / 2),
        {FLOAT32: 2}),
    Fit("tanh_series", "tanh(x) = x + x^3 p(x^2)", (0, 0.6875**2),
        of_square(lambda x: (mp.tanh(x) - x) / x**3), of_square(lambda x: x**3 / mp.tanh(x)),
        {FLOAT32: 5}),
    Fit("erf_series", "erf(x) = x + x p(x^2)", (0, 0.9375**2),
        of_square(lambda x: mp.erf(x) / x - 1), of_square(lambda x: x / mp.erf(x)),
        {FLOAT32: 6, FLOAT64: 12}),
    Fit("erfc_root", "erfc(1 + t) = p(t)^4", (-0.0625, 3),
        lambda t: mp.erfc(1 + t) ** 0.25, lambda t: 4 * (mp.erfc(1 + t) + 1e-8) ** 0.75,
        {FLOAT32: 9}, constant_last=True),
    Fit("erfc_factor", "erfc(x) = e^(-x^2) p(1 / (1 + x) - 1 / 2)", (-0.3572, 0.0162),
        lambda t: mp.erfc(from_reciprocal(t)) * mp.exp(from_reciprocal(t) ** 2),
        lambda t: mp.exp(-from_reciprocal(t) ** 2), {FLOAT64: 14}),
    Fit("log_series", "log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2)", (0, 0.1716**2),
        of_square(lambda s: (log_ratio(s) - 2 * s) / s**3), lambda z: z / 2,
        {FLOAT32: 3, FLOAT64: 7}),
    Fit("log_series_rest", "log((1 + s) / (1 - s)) = 2 s + 2 s^3 / 3 + s^5 p(s^2)", (0, 0.1716**2),
        of_square(lambda s: (log_ratio(s) - 2 * s - 2 * s**3 / 3) / s**5), lambda z: z**2 / 2,
        {FLOAT32: 3, FLOAT64: 7}),
    Fit("wide_log_series", "log((1 + s) / (1 - s)) = 2 s + s^3 p(s^2)", (0, 1 / 9),
        of_square(lambda s: (log_ratio(s) - 2 * s) / s**3), lambda z: z / 2, {FLOAT32: 4}),
    Fit("sin_series", "sin(r) = r + r^3 p(r^2)", (0, 0.787**2),
        of_square(lambda r: (mp.sin(r) - r) / r**3), of_square(lambda r: r**3 / mp.sin(r)),
        {FLOAT32: 3, FLOAT64: 6}),
    Fit("cos_series", "cos(r) = 1 - r^2 / 2 + r^4 p(r^2)", (0, 0.787**2),
        of_square(lambda r: (mp.cos(r) - 1 + r**2 / 2) / r**4),
        of_square(lambda r: r**4 / mp.cos(r)), {FLOAT32: 3, FLOAT64: 6}),
    Fit("atan_series", "atan(t) = t + t^3 p(t^2)", (0, 0.4143**2),
        of_square(lambda t: (mp.atan(t) - t) / t**3), of_square(lambda t: t**3 / mp.atan(t)),
        {FLOAT32: 5, FLOAT64: 11}),
]  # fmt: skip


def literal(value: mp.mpf, bits: int) -> str:
    return f"{np.float32(value)!s}f" if bits == FLOAT32 else repr(float(value))


def function_text(fit: Fit) -> str:
    calls, errors = {}, []
    for bits in fit.terms:
        coefficients, error = solve(fit, bits)
        first, *rest = (literal(c, bits) for c in coefficients)
        opening = f"{first} + x * polynomial(x" if fit.constant_last else f"polynomial(x, {first}"
        calls[bits] = f"return {opening}, {', '.join(rest)});"
        errors.append(f"2^{np.log2(error):.1f}")
    if len(calls) == 1:
        (body,) = calls.values()
    else:
        body = f"if constexpr (kIsDouble<Real>) {{ {calls[FLOAT64]} }} else {{ {calls[FLOAT32]} }}"
    return (
        f"// {fit.meaning}, within {' or '.join(errors)}.\n"
        f"template <class Real> ISONNX_INLINE Real {fit.name}(Real x) {{\n{body}\n}}\n"
    )


def constants_text(bits: int) -> str:
    """A constant in several parts is their sum. Short parts have exact products with integers."""
    short_log, short_turn = (16, 11) if bits == FLOAT32 else (42, 32)
    constants = [
        ("Log2E", 1 / mp.ln2, [bits]),
        ("Ln2", mp.ln2, [bits]),
        ("Ln2Part", mp.ln2, [short_log, bits]),
        ("SqrtHalf", mp.sqrt(0.5), [bits]),
        ("TwoThirdsPart", mp.mpf(2) / 3, [bits, bits]),
        ("TwoOverPi", 2 / mp.pi, [bits]),
        ("HalfPiPart", mp.pi / 2, [bits, bits]),
        ("HalfPiSlice", mp.pi / 2, [short_turn] * 4 + [bits]),
    ]
    kind = "float" if bits == FLOAT32 else "double"
    lines = []
    for name, rest, widths in constants:
        for index, width in enumerate(widths):
            part = rounded(rest, width)
            rest -= part
            suffix = index if len(widths) > 1 else ""
            lines.append(f"static constexpr {kind} k{name}{suffix} = {literal(part, bits)};")
    head = "<class Real> struct Constants" if bits == FLOAT32 else "<> struct Constants<double>"
    return "\n".join([f"template {head} {{", *lines, "};\n"])


def two_over_pi_text() -> str:
    with mp.workprec(1400):
        words = [f"{int(mp.ldexp(2 / mp.pi, 64 * i)) % 2**64:#018x}" for i in range(20)]
    return (
        "// 64 bits of 2 / pi. Word 0 is the whole part.\n"
        "ISONNX_OUTLINE uint64_t two_over_pi_word(int index) {\n"
        f"static constexpr uint64_t kWords[] = {{{', '.join(words)}}};\nreturn kWords[index];\n}}\n"
    )


if __name__ == "__main__":
    print("// Made by tools/fit_polynomials.py. Two errors are those in float32 and in float64.")
    print('#pragma once\n\n#include "math/real.h"\n')
    print("namespace isonnx {\ninline namespace ISONNX_ISA {\nnamespace math::detail {\n")
    print(constants_text(FLOAT32), constants_text(FLOAT64), two_over_pi_text(), sep="\n")
    print(*map(function_text, FITS), sep="\n")
    print("}  // namespace math::detail\n}  // namespace ISONNX_ISA\n}  // namespace isonnx")
