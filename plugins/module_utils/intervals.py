"""Computes Student's t for the confidence intervals of the commands that give a verdict."""

from __future__ import annotations

from functools import lru_cache
from math import cos, exp, lgamma, pi, sqrt, tan

_STEPS = 64


@lru_cache(maxsize=1024)
def students_t(freedom: float, confidence: float = 0.95) -> float:
    """Returns how many standard errors a two-sided confidence interval reaches on each side of an estimate.

    `freedom` is the degrees of freedom, 1 or more. With t = sqrt(freedom) * tan(angle), the angle's density is a power
    of its cosine. Newton's method finds the angle.
    """
    height = 2 * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) / sqrt(pi)

    def density(angle: float) -> float:
        return float(height * cos(angle) ** (freedom - 1))

    def area(start: float, width: float) -> float:
        """Returns the integral of the density from `start` to `start + width`, by Simpson's rule."""
        weights = (1, *(4, 2) * (_STEPS // 2 - 1), 4, 1)  # 1, 4, 2, 4, ..., 2, 4, 1
        return width / _STEPS / 3 * sum(w * density(start + width * at / _STEPS) for at, w in enumerate(weights))

    angle, missing = 0.0, confidence
    while missing > 1e-10:
        step = missing / density(angle)
        angle, missing = angle + step, missing - area(angle, step)
    return sqrt(freedom) * tan(angle)
