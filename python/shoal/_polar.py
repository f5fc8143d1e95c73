"""The polar decomposition, and nearest rotations."""

from typing import NamedTuple

from . import _core
from ._arrays import (
    describe_status,
    launch,
    make_outputs,
    mark_written,
    not_matrices,
    read_matrices,
)
from ._library import REAL_TYPE, Array


class PolarResult(NamedTuple):
    U: Array
    P: Array


def polar(
    a: Array,
    *,
    proper: bool = False,
    out: tuple[Array, Array] | None = None,
    status: Array | None = None,
) -> PolarResult:
    """Decompose each matrix of `a` as ``U @ P``, at any rank.

    Args:
        a: Matrices of shape (..., m, n), with any strides.
        proper: U is the nearest rotation, even where the nearest orthogonal matrix is a reflection.
            P then has a negative eigenvalue. The matrices must be real and square.
        out: Arrays to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        `PolarResult(U, P)`. U has the shape of `a`, and is the nearest matrix with orthonormal
        columns, or rows if m < n. P has shape (..., n, n), and is Hermitian and positive
        semidefinite. A matrix with a NaN or an infinity gets NaN.

    >>> polar([[3, 0], [0, -2]]).U.tolist()
    [[1.0, 0.0], [0.0, -1.0]]
    >>> polar([[3, 0], [0, -2]], proper=True).U.tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    library, a, code, shape = read_matrices("a", a)
    batch, m, n = shape[:-2], shape[-2], shape[-1]
    if proper and m != n:
        raise not_matrices("a", shape)
    if proper and code != REAL_TYPE[code]:
        raise TypeError(f"a has type {a.dtype}, expected a real type for a proper rotation")
    (u, u_operand), (p, p_operand) = make_outputs(
        library, a, out, PolarResult._fields, (shape, code), ((*batch, n, n), code)
    )
    operands = library.describe(a, code), u_operand, p_operand, describe_status(status, batch)
    launch(library, a, _core.polar, *operands, bool(proper))
    if out is not None:
        mark_written(u, p)
    if status is not None:
        mark_written(status)
    return tuple.__new__(PolarResult, (u, p))
