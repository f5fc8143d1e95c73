"""The QR decomposition."""

from typing import Literal, NamedTuple

from . import _core
from ._arrays import (
    describe_output,
    describe_status,
    launch,
    make_outputs,
    mark_written,
    read_matrices,
)
from ._library import Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


def qr(
    a: Array,
    mode: Literal["reduced", "complete", "r", "raw"] = "reduced",
    *,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """Decompose each matrix of `a` as ``Q @ R``, by Householder reflections without pivoting.

    Args:
        a: Matrices of shape (..., m, n), with any strides. Let k = min(m, n).
        mode: What to return.
        out: Arrays to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        For "reduced", `QRResult(Q, R)` of shapes (..., m, k) and (..., k, n). For "complete", the
        same of shapes (..., m, m) and (..., m, n). For "r", R alone, of shape (..., k, n). For
        "raw", ``(h, tau)`` of shapes (..., n, m) and (..., k): what LAPACK's geqrf gives, with h
        transposed. A matrix with a NaN or an infinity gets NaN.

    >>> abs(qr([[3, 0], [4, 5]]).R).round(9).tolist()
    [[5.0, 4.0], [0.0, 3.0]]
    """
    library, a, code, shape = read_matrices("a", a)
    batch, m, n = shape[:-2], shape[-2], shape[-1]
    k = m if mode == "complete" else min(m, n)
    q_operand = tau_operand = None
    r_kind = (*batch, k, n), code

    if mode == "reduced" or mode == "complete":
        (q, q_operand), (r, r_operand) = make_outputs(
            library, a, out, QRResult._fields, ((*batch, m, k), code), r_kind
        )
        result: Array = tuple.__new__(QRResult, (q, r))
    elif mode == "raw":
        (h, r_operand), (tau, tau_operand) = make_outputs(
            library, a, out, ("h", "tau"), ((*batch, n, m), code), ((*batch, k), code)
        )
        result = h, tau
    elif mode != "r":
        raise ValueError(f"mode is {mode!r}, expected 'reduced', 'complete', 'r' or 'raw'")
    elif out is None:
        result, r_operand = library.new_output(a, *r_kind)
    else:
        result, r_operand = out, describe_output("out", out, *r_kind)

    operands = library.describe(a, code), q_operand, r_operand, tau_operand
    launch(library, a, _core.qr, *operands, describe_status(status, batch))
    if out is not None:
        mark_written(*((out,) if mode == "r" else out))
    if status is not None:
        mark_written(status)
    return result
