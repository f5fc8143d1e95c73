"""Least squares."""

import re
from typing import NamedTuple

from . import _core
from ._arrays import (
    NUMPY,
    beside,
    broadcast,
    describe_status,
    fill,
    launch,
    leading,
    library_of,
    make_outputs,
    mark_written,
    read_matrices,
    read_number,
    read_reals,
)
from ._library import EPSILON, FLOAT32, INT32, REAL_TYPE, Array
from ._scaling import narrow_weights


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array | None


def lstsq(
    a: Array,
    b: Array,
    rcond: float | None = None,
    *,
    weights: Array | None = None,
    compute_s: bool = False,
    out: Array | None = None,
    status: Array | None = None,
) -> LstsqResult:
    """For each item of a batch, the x of least norm among those that minimise ``|b - a @ x|``.

    Args:
        a: Matrices of shape (..., m, n), of any rank and with any strides.
        b: Shape (..., m, k), or one vector of shape (m,). The batches of the inputs broadcast.
        rcond: Singular values up to this times the largest count as zero; a negative number stands
            for eps. By default the rank is judged after scaling the columns to a like size, or the
            rows if m < n, so that their units do not matter.
        weights: Shape (..., m), real or boolean. The fit minimises the sum of ``w * |r|**2``, and
            a zero drops its row even if that holds NaN. They do not affect the type of the result.
        compute_s: Also return the singular values of the weighted matrices, which costs an SVD.
        out: Arrays to fill, in the form that the call returns.
        status: An int32 array of the batch's shape to fill with each item's `Status`.

    Returns:
        `LstsqResult(solution, residuals, rank, singular_values)`. `solution` is (..., n, k), or
        (..., n) for a vector. `residuals` has the sums that were minimised, at any rank, and is
        (..., k), or (..., 1) for a vector. `rank` is int32. `singular_values` is (..., min(m, n)),
        or None. An item with a NaN, an infinity or a negative weight gets NaN and rank -1.

    Raises:
        ValueError: A weight is negative, if the data is on the CPU and `status` is None.

    >>> fit = lstsq([[1, 0], [1, 1], [1, 2], [1, 3]], [1, 3, 99, 7], weights=[1, 1, 0, 1])
    >>> fit.solution.round(9).tolist(), int(fit.rank)
    ([1.0, 2.0], 2)
    """
    a_library, a, a_code, shape = read_matrices("a", a)
    b_library = library_of(b)
    b, b_code = b_library.read("b", b)
    library, like, batch, (m, n) = a_library, a, shape[:-2], shape[-2:]
    if b_library is not library and leading(library, "b", b_library) is b_library:
        library, like = b_library, b
    sides = tuple(b.shape[-1:]) if b.ndim > 1 else ()
    if b.ndim == 0 or b.shape[-1 - len(sides)] != m:  # before outputs are sized by a wrong b
        raise ValueError(
            f"b has shape {tuple(b.shape)}, expected ({m},) or (..., {m}, k). For a batch of "
            "vectors, pass b[..., None]"
        )
    if sides:
        batch = broadcast(batch, "b", b.shape, 2)
    code = a_code | b_code

    weights_operand = scales = wide_weights = None
    if weights is not None:
        own, weights, own_code = read_reals("weights", weights, REAL_TYPE[code])
        if own is not library and leading(library, "weights", own) is own:
            library, like = own, weights
        batch = broadcast(batch, "weights", weights.shape, 1)
    if library is not a_library or a_code != b_code:
        code = library.nearest_type(code)
        a = a if a_code == code else a_library.convert(a, code)
        b = b if b_code == code else b_library.convert(b, code)
    real = REAL_TYPE[code]
    if weights is not None:
        if own_code != real and real == FLOAT32:
            wide_weights = weights
            weights, scales = narrow_weights(own, weights)
        elif own_code != real:
            weights = own.convert(weights, real)
        weights_operand = own.describe(weights, real)

    kinds = [((*batch, n, *sides), code), (batch + (sides or (1,)), real), (batch, INT32)]
    if compute_s:
        kinds.append(((*batch, min(m, n)), real))
    outputs = make_outputs(library, like, out, LstsqResult._fields, *kinds)
    (x, x_operand), (residuals, residuals_operand), (rank, rank_operand) = outputs[:3]
    s, s_operand = outputs[3] if compute_s else (None, None)
    if out is not None and out[3] is not s:
        raise TypeError(f"out[3] is a {type(out[3]).__name__}, expected None without compute_s")

    try:
        launch(
            library,
            like,
            _core.fit,
            a_library.describe(a, code),
            b_library.describe(b, code),
            weights_operand,
            x_operand,
            residuals_operand,
            rank_operand,
            s_operand,
            describe_status(status, batch),
            None if rcond is None else _checked_rcond(rcond, code),
        )
    except ValueError as error:
        if scales is not None:
            _restore_weight(error, wide_weights)
        raise
    if scales is not None:
        residuals = _scaled(residuals, scales, 1)
        s = _scaled(s, scales, 0.5) if compute_s else None
    if out is not None:
        mark_written(*out)
    elif not batch and library is NUMPY:  # NumPy gives scalars
        rank = rank[()]
    if status is not None:
        mark_written(status)
    return tuple.__new__(LstsqResult, (x, residuals, rank, s))


def _checked_rcond(rcond: float, code: int) -> float:
    rcond = read_number("rcond", rcond)
    return EPSILON[code] if rcond < 0 else float(rcond)


def _restore_weight(error: ValueError, weights: Array) -> None:
    """If the error quotes a narrowed weight, put the caller's in its place."""
    if quoted := re.fullmatch(r"weights has \S+( at index \((.*?)\).*)", str(error)):
        index = tuple(map(int, re.findall(r"\d+", quoted[2])))
        error.args = (f"weights has {float(weights[index]):g}{quoted[1]}",)


def _scaled(output: Array, scales: Array, power: float) -> Array:
    library = library_of(scales)  # that of the output may have no float64
    with library.computing(scales):
        return fill(output, library.cast(beside(scales, output) * scales**power, FLOAT32))
