"""The singular value decomposition."""

import math
import operator
import sys
from typing import NamedTuple

from numpy.linalg import LinAlgError

from . import _core
from ._arrays import describe_output, library_of, mark_written
from ._library import INT32, REAL_TYPE, Array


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
        hermitian: A promise that `a` is Hermitian. The whole matrix is still read.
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
    library = library_of(a)
    a, code = library.read("a", a)
    shape = tuple(a.shape)
    if len(shape) < 2:
        raise LinAlgError(f"a has shape {shape}, expected at least two dimensions")
    batch, m, n = shape[:-2], shape[-2], shape[-1]
    k = min(m, n)
    wanted = [((*batch, k), REAL_TYPE[code])]
    if compute_uv:
        u_shape, vh_shape = ((m, m), (n, n)) if full_matrices else ((m, k), (k, n))
        wanted = [(batch + u_shape, code), wanted[0], (batch + vh_shape, code)]

    if out is None:
        results = [library.empty(a, shape, code) for shape, code in wanted]
        outputs = [library.describe(x, code) for x, (_, code) in zip(results, wanted, strict=True)]
    else:
        if compute_uv and not (isinstance(out, tuple | list) and len(out) == 3):
            raise TypeError(f"out is a {type(out).__name__}, expected a tuple (U, S, Vh)")
        results = list(out) if compute_uv else [out]
        names = ["out[0]", "out[1]", "out[2]"] if compute_uv else ["out"]
        outputs = [
            describe_output(name, x, *form)
            for name, x, form in zip(names, results, wanted, strict=True)
        ]
    u, s, vh = outputs if compute_uv else (None, outputs[0], None)

    _core.svd(
        library.describe(a, code),
        u,
        s,
        vh,
        None if status is None else describe_output("status", status, batch, INT32),
        0 if max_sweeps is None else _checked_sweeps(max_sweeps),
        0.0 if tol is None else _checked_tolerance(tol),
        library.stream(a),
    )
    library.finish(a)
    if out is not None:
        mark_written(*results)
    if status is not None:
        mark_written(status)
    return SVDResult(*results) if compute_uv else results[0]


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
    return min(operator.index(max_sweeps), 2**31 - 1)


def _checked_tolerance(tol: float) -> float:
    if not hasattr(tol, "__float__"):
        raise TypeError(f"tol is {tol!r}, expected a number or None")
    if not 0 <= tol < math.inf:
        raise ValueError(f"tol is {tol}, expected a finite number that is not negative, or None")
    return max(float(tol), sys.float_info.min)  # to the library, 0 means the default method
