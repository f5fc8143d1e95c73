"""Eigenvalues and eigenvectors of real symmetric and complex Hermitian matrices."""

from typing import Literal, NamedTuple

from . import _core
from ._arrays import (
    describe_output,
    describe_status,
    launch,
    make_outputs,
    mark_written,
    not_matrices,
    read_matrices,
)
from ._library import REAL_TYPE, Array

_Triangle = Literal["L", "U", "l", "u"]


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


def eigh(
    a: Array,
    UPLO: _Triangle = "L",  # noqa: N803
    *,
    out: tuple[Array, Array] | None = None,
    status: Array | None = None,
) -> EighResult:
    """Decompose each symmetric or Hermitian matrix of `a` as ``V @ diag(w) @ V.conj().T``.

    Args:
        a: Matrices of shape (..., n, n), with any strides.
        UPLO: The triangle to read, lower or upper. The diagonal is taken to be real.
        out: Arrays to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        `EighResult(eigenvalues, eigenvectors)`. The values have shape (..., n), and ascend. The
        vectors are orthonormal columns, in each of which the largest entry is real and positive. A
        matrix with a NaN or an infinity in that triangle gets NaN.

    >>> w, v = eigh([[2, 0], [0, -3]])
    >>> w.tolist(), v.tolist()
    ([-3.0, 2.0], [[0.0, 1.0], [1.0, 0.0]])
    """
    return tuple.__new__(EighResult, _decompose(a, UPLO, True, out, status))


def eigvalsh(
    a: Array,
    UPLO: _Triangle = "L",  # noqa: N803
    *,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """The eigenvalues of each symmetric or Hermitian matrix of `a`, ascending. See `eigh`.

    >>> eigvalsh([[2, 0], [0, -3]])
    array([-3.,  2.])
    """
    return _decompose(a, UPLO, False, out, status)[0]


def _decompose(
    a: Array, triangle: _Triangle, vectors: bool, out: Array | None, status: Array | None
) -> tuple[Array, Array]:
    if triangle not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO is {triangle!r}, expected 'L' or 'U'")
    library, a, code, shape = read_matrices("a", a)
    if shape[-1] != shape[-2]:
        raise not_matrices("a", shape)
    w_kind = shape[:-1], REAL_TYPE[code]
    v = v_operand = None
    if vectors:
        (w, w_operand), (v, v_operand) = make_outputs(
            library, a, out, EighResult._fields, w_kind, (shape, code)
        )
    elif out is None:
        w, w_operand = library.new_output(a, *w_kind)
    else:
        w, w_operand = out, describe_output("out", out, *w_kind)

    operands = library.describe(a, code), w_operand, v_operand, describe_status(status, shape[:-2])
    launch(library, a, _core.eigh, *operands, triangle in "Uu")
    if out is not None:
        mark_written(w, v)
    if status is not None:
        mark_written(status)
    return w, v
