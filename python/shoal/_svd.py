"""The singular value decomposition."""

import math
import operator
import sys
from typing import NamedTuple

from . import _core
from ._arrays import (
    describe_output,
    describe_status,
    launch,
    mark_written,
    not_matrices,
    read_matrices,
    read_number,
    unpack,
)
from ._library import INT32_MAX, REAL_TYPE, Array

_ABSENT = (None, None)


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    max_sweeps: int | None = None,
    tol: float | None = None,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """Decompose each matrix of `a` as ``U @ diag(S) @ Vh``.

    Args:
        a: Matrices of shape (..., m, n), with any strides. Let k = min(m, n).
        full_matrices: U is (..., m, m) and Vh (..., n, n). If false, (..., m, k) and (..., k, n).
        compute_uv: If false, return S alone.
        hermitian: A promise that `a` is Hermitian, which makes the call about twice as fast.
            Unless Jacobi is selected, only the lower triangle is read.
        max_sweeps: Use one-sided Jacobi, and stop after this many sweeps. A matrix that has not
            converged gets its current iterate and `Status.NOT_CONVERGED`.
        tol: Use one-sided Jacobi, until each pair of columns has a dot product below `tol` times
            their norms.
        out: Arrays to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        `SVDResult(U, S, Vh)`, with S of shape (..., k), real and descending. In each column of V,
        the largest entry is real and positive. A matrix with a NaN or an infinity gets NaN.

    >>> svd([[0, 2], [3, 0]]).S
    array([3., 2.])
    """
    library, a, code, shape = read_matrices("a", a)
    batch, m, n = shape[:-2], shape[-2], shape[-1]
    if hermitian and m != n:
        raise not_matrices("a", shape)
    k = min(m, n)
    real, s_shape = REAL_TYPE[code], (*batch, k)
    u_shape = (*batch, m, m if full_matrices else k)
    vh_shape = (*batch, n if full_matrices else k, n)

    if out is None:
        output = library.new_output
        u, u_operand = output(a, u_shape, code) if compute_uv else _ABSENT
        s, s_operand = output(a, s_shape, real)
        vh, vh_operand = output(a, vh_shape, code) if compute_uv else _ABSENT
    elif not compute_uv:
        s, s_operand = out, describe_output("out", out, s_shape, real)
        u, u_operand = vh, vh_operand = _ABSENT
    else:
        u, s, vh = unpack("out", out, "U", "S", "Vh")
        u_operand = describe_output("out[0]", u, u_shape, code)
        s_operand = describe_output("out[1]", s, s_shape, real)
        vh_operand = describe_output("out[2]", vh, vh_shape, code)

    launch(
        library,
        a,
        _core.svd,
        library.describe(a, code),
        u_operand,
        s_operand,
        vh_operand,
        describe_status(status, batch),
        bool(hermitian),
        0 if max_sweeps is None else _checked_sweeps(max_sweeps),
        0.0 if tol is None else _checked_tolerance(tol),
    )
    if out is not None:
        mark_written(u, s, vh)
    if status is not None:
        mark_written(status)
    return SVDResult(u, s, vh) if compute_uv else s


def svdvals(a: Array, *, out: Array | None = None, status: Array | None = None) -> Array:
    """The singular values of each matrix of `a`, descending. See `svd`.

    >>> svdvals([[0, 2], [3, 0]])
    array([3., 2.])
    """
    return svd(a, compute_uv=False, out=out, status=status)


def _checked_sweeps(max_sweeps: int) -> int:
    if not hasattr(max_sweeps, "__index__"):
        raise TypeError(f"max_sweeps is {max_sweeps!r}, expected an integer or None")
    if max_sweeps < 1:
        raise ValueError(f"max_sweeps is {max_sweeps}, expected at least 1, or None")
    return min(operator.index(max_sweeps), INT32_MAX)


def _checked_tolerance(tol: float) -> float:
    tol = read_number("tol", tol)
    if not 0 <= tol < math.inf:
        raise ValueError(f"tol is {tol}, expected a finite number that is not negative, or None")
    return float(min(max(tol, sys.float_info.min), 1))  # to the library, 0 selects the default
