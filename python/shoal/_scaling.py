"""Keeps arithmetic that an array library does inside the range of its type."""

import math

import numpy as np

from ._arrays import NUMPY
from ._library import FLOAT32, FLOAT64, SMALLEST_NORMAL, Array, Library

_MODERATE = 2.0**30


def divisor(library: Library, sizes: Array, code: int) -> Array:
    """What brings each size near 1. It is 1 if the size is moderate, zero or not finite."""
    small = (sizes > 0) & (sizes < 1 / _MODERATE)
    large = (sizes > _MODERATE) & (sizes < math.inf)
    # A complex quotient goes through the reciprocal, which would overflow for a denormal.
    return library.xp.where(small | large, sizes.clip(SMALLEST_NORMAL[code], None), 1)


def narrow_weights(library: Library, weights: Array) -> tuple[Array, Array | None]:
    """Restate float64 weights as float32 ones times a float64 for each fit, or None for 1.

    No weight becomes zero or infinite: the first would drop a row, and the second fail a fit.
    """
    distinct = library.distinct(weights)
    if distinct is not weights:
        narrow, scales = narrow_weights(library, distinct)
        return library.xp.broadcast_to(narrow, weights.shape), scales
    if library is NUMPY:
        try:
            with np.errstate(over="raise", under="raise", invalid="ignore"):
                return weights.astype(np.float32), None
        except FloatingPointError:
            pass
    if weights.ndim == 0 or weights.shape[-1] == 0:
        return library.cast(weights, FLOAT32), None
    xp, least = library.xp, SMALLEST_NORMAL[FLOAT32]
    with library.computing(weights):
        scales = divisor(library, xp.amax(weights, -1)[..., None], FLOAT64)
        sizes = (abs(weights) / scales).clip(least, None)
        return library.cast(xp.sign(weights) * sizes, FLOAT32), scales
