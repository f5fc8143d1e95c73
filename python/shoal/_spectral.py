"""The pseudo-inverse and the rank, which cut off singular values."""

import numbers
from enum import Enum

from . import _core
from ._arrays import (
    NUMPY,
    broadcast,
    describe_output,
    describe_status,
    launch,
    leading,
    library_of,
    mark_written,
    read_matrices,
    read_reals,
)
from ._library import INT32, INT32_MAX, REAL_TYPE, Array

# As SpectralFunction in rectangular.hpp.
PINV, MATRIX_RANK, COND = range(3)
_MATRIX_NAMES = ("a", "A", "x")  # NumPy's


class _Default(Enum):
    """To NumPy's pinv, None is not the default."""

    ROUNDING = 0

    def __repr__(self) -> str:
        return "<no value>"


def pinv(
    a: Array,
    rcond: Array | None = None,
    hermitian: bool = False,
    *,
    rtol: Array | None = _Default.ROUNDING,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """The Moore-Penrose pseudo-inverse of each matrix of `a`.

    Args:
        a: Matrices of shape (..., m, n), with any strides. Let k = min(m, n).
        rcond: Singular values up to this times the largest count as zero. It is a number, or an
            array that broadcasts with the batch. The default is (8 + 2 * k) * eps.
        hermitian: A promise that `a` is Hermitian. The whole matrix is still read.
        rtol: Another name for `rcond`, but None stands for the default of `matrix_rank`.
        out: An array to fill, in the form that the call returns.
        status: An int32 array of the batch's shape to fill with each matrix's `Status`.

    Returns:
        An array of shape (..., n, m). A matrix with a NaN or an infinity gets NaN.

    >>> pinv([[1, 1], [1, 1]]).round(9).tolist()
    [[0.25, 0.25], [0.25, 0.25]]
    """
    if rcond is None:
        return run(PINV, a, out, status, "rtol", rtol)
    if rtol is not _Default.ROUNDING:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    return run(PINV, a, out, status, "rcond", rcond)


def matrix_rank(
    A: Array,  # noqa: N803
    tol: Array | None = None,
    hermitian: bool = False,
    *,
    rtol: Array | None = None,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """The number of singular values above a cut-off, for each matrix of `A`.

    Args:
        A: Matrices of shape (..., m, n), with any strides. A vector or a scalar has rank 1 unless
            it is zero, whatever the cut-off.
        tol: The cut-off: a number, or an array that broadcasts with the batch.
        hermitian: A promise that `A` is Hermitian. The whole matrix is still read.
        rtol: In place of `tol`, the cut-off over the largest singular value. The default is
            max(m, n, 8 + 2 * min(m, n)) * eps.
        out: An array to fill, in the form that the call returns.
        status: An int32 array of the batch's shape to fill with each matrix's `Status`.

    Returns:
        An int32 array of the batch's shape, or a scalar for one NumPy matrix. A matrix with a NaN
        or an infinity gets -1.

    >>> int(matrix_rank([[1, 2, 3], [4, 5, 6], [7, 8, 9]]))
    2
    """
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    a = A
    if getattr(a, "ndim", 0) < 2:
        library = library_of(a)
        a, _ = library.read("A", a)
        if a.ndim < 2:
            with library.computing(a):
                a, tol, rtol = a[:, None] if a.ndim else a[None, None], None, 0.0
    if tol is None:
        return run(MATRIX_RANK, a, out, status, "rtol", rtol)
    return run(MATRIX_RANK, a, out, status, "tol", tol)


def run(
    function: int,
    a: Array,
    out: Array | None,
    status: Array | None,
    cutoff_name: str = "",
    cutoff: Array | None = None,
) -> Array:
    """The cut-off is absolute if it is named "tol"."""
    name = _MATRIX_NAMES[function]
    a_library, a, code, shape = read_matrices(name, a)
    library, like, batch = a_library, a, shape[:-2]

    cutoffs_operand = None
    if cutoff is None:
        pass
    elif cutoff is _Default.ROUNDING:
        cutoff = _core.rounding_cutoff(code, min(shape[-2], shape[-1], INT32_MAX))
    else:
        if not isinstance(cutoff, numbers.Real):
            own, cutoff, own_code = read_reals(cutoff_name, cutoff, REAL_TYPE[code])
        if isinstance(cutoff, numbers.Real) or (own is NUMPY and cutoff.ndim == 0):
            cutoff = _checked_cutoff(cutoff_name, float(cutoff))
        else:
            if own is not library and leading(library, cutoff_name, own) is own:
                library, like, code = own, cutoff, own.nearest_type(code)
                a = a if a.dtype == a_library.dtypes[code] else a_library.convert(a, code)
            batch = broadcast(batch, cutoff_name, cutoff.shape, 0)
            real = REAL_TYPE[code]
            cutoffs = cutoff if own_code == real else own.convert(cutoff, real)
            cutoffs_operand, cutoff = own.describe(cutoffs, real), 0.0

    if function == PINV:
        kind = (*batch, shape[-1], shape[-2]), code
    else:
        kind = batch, INT32 if function == MATRIX_RANK else REAL_TYPE[code]
    if out is None:
        result, operand = library.new_output(like, *kind)
    else:
        result, operand = out, describe_output("out", out, *kind)

    rtol, tol = (None, cutoff) if cutoff_name == "tol" else (cutoff, None)
    inputs = name, a_library.describe(a, code), cutoff_name, cutoffs_operand, rtol, tol
    launch(
        library, like, _core.spectral, function, *inputs, operand, describe_status(status, batch)
    )
    if out is not None or status is not None:
        mark_written(out, status)
    if not kind[0] and library is NUMPY and out is None:  # NumPy gives scalars
        return result[()]
    return result


def _checked_cutoff(name: str, cutoff: float) -> float:
    if not cutoff >= 0:
        raise ValueError(f"{name} is {cutoff}, expected a number that is not negative")
    return cutoff
