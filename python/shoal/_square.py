"""Determinants, factorisations and solves."""

from typing import NamedTuple

from ._arrays import unpack
from ._library import Array
from ._square_call import (
    CHO_SOLVE,
    CHOLESKY,
    DET,
    INV,
    LU_FACTOR,
    LU_SOLVE,
    POSITIVE_DEFINITE,
    SLOGDET,
    SOLVE,
    SOLVE_TRIANGULAR,
    UNIT_DIAGONAL,
    UPPER,
    run,
)

_TRANSPOSES: dict[int | str, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def det(
    a: Array,
    *,
    positive_definite: bool = False,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """The determinant of each matrix of `a`, by pivoted LU.

    Args:
        a: Matrices of shape (..., n, n), with any strides.
        positive_definite: Use the Cholesky factor of the lower triangle instead. A matrix that
            has none gets NaN and `Status.NOT_POSITIVE_DEFINITE`.
        out: An array to fill, in the form that the call returns.
        status: An int32 array of shape (...) to fill with each matrix's `Status`.

    Returns:
        An array of shape (...), or a scalar for one NumPy matrix. It overflows only if the
        determinant does. A matrix with a NaN or an infinity gets NaN; no matrix raises.

    >>> float(det([[0, 2], [3, 0]]))
    -6.0
    """
    return run(DET, POSITIVE_DEFINITE if positive_definite else 0, False, out, status, a)


def slogdet(
    a: Array,
    *,
    positive_definite: bool = False,
    out: Array | None = None,
    status: Array | None = None,
) -> SlogdetResult:
    """Each determinant as ``sign * exp(logabsdet)``; 0 is 0 and -inf. See `det`.

    >>> [float(x) for x in slogdet([[0, 1], [1, 0]])]
    [-1.0, 0.0]
    """
    options = POSITIVE_DEFINITE if positive_definite else 0
    # The class's own constructor is written in Python, and takes twice as long.
    return tuple.__new__(SlogdetResult, run(SLOGDET, options, False, out, status, a))


def solve(
    a: Array, b: Array, *, check: bool = True, out: Array | None = None, status: Array | None = None
) -> Array:
    """Solve ``a @ x = b`` for each item of a batch.

    Args:
        a: Matrices of shape (..., n, n), with any strides.
        b: Shape (..., n, k), or one vector of shape (n,). The two batches broadcast.
        check: Raise if any matrix is singular, which waits for the GPU. If false, such a matrix
            just gets NaN.
        out: An array to fill, in the form that the call returns.
        status: An int32 array of the batch's shape to fill with each item's `Status`.

    Returns:
        x, of shape (..., n, k), or (..., n) for a vector. An item with a NaN or an infinity gets
        NaN, without raising.

    Raises:
        LinAlgError: A pivot is below n * eps, once rows and columns are scaled alike.

    >>> solve([[0, 2], [4, 0]], [2, 8])
    array([2., 1.])
    """
    return run(SOLVE, 0, check, out, status, a, b)


def inv(
    a: Array, *, check: bool = True, out: Array | None = None, status: Array | None = None
) -> Array:
    """The inverse of each matrix of `a`. It fails where `solve` does, and has its options.

    >>> inv([[2, 1], [1, 1]]).round(9).tolist()
    [[1.0, -1.0], [-1.0, 2.0]]
    """
    return run(INV, 0, check, out, status, a)


def cholesky(
    a: Array,
    *,
    upper: bool = False,
    check: bool = True,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """L with ``a = L @ L.H``, from the lower triangle of each matrix.

    With `upper`, it is U with ``a = U.H @ U``, from the upper triangle. The other options are
    those of `solve`; `check` raises for a matrix that is not positive definite.

    >>> cholesky([[4, 2], [2, 2]]).tolist()
    [[2.0, 0.0], [1.0, 1.0]]
    """
    return run(CHOLESKY, UPPER if upper else 0, check, out, status, a)


def lu_factor(
    a: Array, *, check: bool = True, out: Array | None = None, status: Array | None = None
) -> tuple[Array, Array]:
    """Factor each square matrix by plain partial pivoting. The options are those of `solve`.

    Returns:
        `(lu, piv)`, as SciPy gives them. `lu` holds U, and L without its unit diagonal. `piv` is
        int32 of shape (..., n): row i was swapped with row ``piv[i]``, counting from 0. Only a
        zero pivot makes a matrix singular.

    >>> [x.tolist() for x in lu_factor([[1, 3], [2, 4]])]
    [[[2.0, 4.0], [0.5, 1.0]], [1, 1]]
    """
    factors: tuple[Array, Array] = run(LU_FACTOR, 0, check, out, status, a)
    return factors


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int | str = 0,
    *,
    check: bool = True,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """As `solve`, from the result of `lu_factor`.

    `trans` is 0 or "N" to solve with the matrix, 1 or "T" with its transpose, and 2 or "C" with
    its conjugate transpose. Pivots may be of any integer type; ``piv[i]`` outside [i, n) gives NaN
    and `Status.INVALID_ENTRIES`.

    >>> lu_solve(lu_factor([[1, 3], [2, 4]]), [4, 6])
    array([1., 1.])
    """
    lu, piv = unpack("lu_and_piv", lu_and_piv, "lu", "piv")
    return run(LU_SOLVE, _checked_transpose(trans), check, out, status, lu, b, piv)


def cho_solve(
    c_and_lower: tuple[Array, bool],
    b: Array,
    *,
    check: bool = True,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """As `solve`, from `(c, lower)`: a Cholesky factor, and whether it is in the lower triangle.

    >>> cho_solve((cholesky([[4, 2], [2, 2]]), True), [6, 4])
    array([1., 1.])
    """
    c, lower = unpack("c_and_lower", c_and_lower, "c", "lower")
    return run(CHO_SOLVE, 0 if lower else UPPER, check, out, status, c, b)


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    *,
    check: bool = True,
    out: Array | None = None,
    status: Array | None = None,
) -> Array:
    """As `solve`, for the upper triangle of `a`, or the `lower` one.

    `trans` is that of `lu_solve`. With `unit_diagonal`, the diagonal is taken to be ones, and is
    not read. Only a zero on the diagonal makes a matrix singular.

    >>> solve_triangular([[2, 1], [99, 4]], [3, 4])
    array([1., 1.])
    """
    options = (
        _checked_transpose(trans)
        + (0 if lower else UPPER)
        + (UNIT_DIAGONAL if unit_diagonal else 0)
    )
    return run(SOLVE_TRIANGULAR, options, check, out, status, a, b)


def _checked_transpose(trans: int | str) -> int:
    try:
        return _TRANSPOSES[trans]
    except (KeyError, TypeError):
        raise ValueError(f"trans is {trans!r}, expected 0, 1, 2, 'N', 'T' or 'C'") from None
