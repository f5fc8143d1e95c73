"""The condition number. Only the 2-norm's has a kernel; the array library reduces the others."""

import math

from numpy.linalg import LinAlgError

from . import _core
from ._arrays import NUMPY, describe_output, describe_status, fill, not_matrices, read_matrices
from ._library import REAL_TYPE, Array, Library
from ._scaling import divisor
from ._spectral import COND, run
from ._square import inv
from ._status import Status
from ._svd import svdvals

_ORDERS = (None, 2, -2, 1, -1, math.inf, -math.inf, "fro", "f", "nuc")
_MATRIX = (-2, -1)


def cond(
    x: Array, p: float | str | None = None, *, out: Array | None = None, status: Array | None = None
) -> Array:
    """The condition number ``norm(x, p) * norm(inv(x), p)`` of each matrix of `x`.

    Args:
        x: Matrices of shape (..., m, n), with any strides, and square unless `p` is None, 2 or -2.
        p: None or 2 for the largest singular value over the smallest, and -2 for the reciprocal.
            Otherwise 1, -1, inf, -inf, "fro" or "nuc", as in `numpy.linalg.norm`.
        out: An array to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        A real array of shape (...), or a scalar for one NumPy matrix. A singular matrix gets
        infinity, or for p = -2 zero unless it is all zeros, with `Status.OK`. A matrix with a NaN
        or an infinity gets NaN.

    >>> float(cond([[1, 0], [0, 4]])), float(cond([[1, 1], [1, 1]], 1))
    (4.0, inf)
    """
    if p not in _ORDERS:
        raise ValueError(f"p is {p!r}, expected None, 1, -1, 2, -2, inf, -inf, 'fro' or 'nuc'")
    library, x, code, shape = read_matrices("x", x)
    if 0 in shape[-2:]:
        raise LinAlgError(f"x has shape {shape}, expected matrices that are not empty")
    if p is None or p == 2:
        return run(COND, x, out, status)
    if p != -2 and shape[-1] != shape[-2]:
        raise not_matrices("x", shape)

    batch = shape[:-2]
    out_operand = None if out is None else describe_output("out", out, batch, REAL_TYPE[code])
    _core.check_placement(
        "x", library.describe(x, code), out_operand, describe_status(status, batch)
    )
    with library.computing(x):
        result, codes = _by_norms(library, x, code, p)
    if status is not None:
        fill(status, codes)
    if out is not None:
        return fill(out, result)
    return result[()] if library is NUMPY else result


def _by_norms(library: Library, x: Array, code: int, p: float | str) -> tuple[Array, Array]:
    """Each condition number and its status. No branch depends on the data, so a GPU never waits."""
    xp = library.xp
    x = x / divisor(library, xp.amax(abs(x), _MATRIX), code)[..., None, None]
    invalid = ~xp.isfinite(x).all(-1).all(-1)
    if p in (-2, "nuc"):
        s = svdvals(x)
        result = s[..., -1] / s[..., 0] if p == -2 else s.sum(-1) * (1 / s).sum(-1)
        unconverged = xp.isnan(s[..., 0]) & ~invalid
    else:
        result = _norm(library, x, code, p) * _norm(library, inv(x, check=False), code, p)
        unconverged = xp.zeros_like(invalid)
    # What else is NaN comes from a singular matrix, or an inverse that overflows.
    result = xp.where(xp.isnan(result) & ~(invalid | unconverged), math.inf, result)
    codes = invalid * int(Status.INVALID_ENTRIES) + unconverged * int(Status.NOT_CONVERGED)
    return result, codes


def _norm(library: Library, x: Array, code: int, p: float | str) -> Array:
    xp, sizes = library.xp, abs(x)
    if isinstance(p, str):
        scale = divisor(library, xp.amax(sizes, _MATRIX), code)
        return scale * xp.sqrt(((sizes / scale[..., None, None]) ** 2).sum(_MATRIX))
    sums = sizes.sum(-2 if abs(p) == 1 else -1)
    return xp.amax(sums, -1) if p > 0 else xp.amin(sums, -1)
