"""The matrix product."""

from ._blas_call import product
from ._library import Array, Shape


def _core(a: Shape, b: Shape) -> Shape:
    return a[-2:-1] + (b[-1:] if len(b) > 1 else ())


def matmul(a: Array, b: Array, *, out: Array | None = None) -> Array:
    """Multiply each matrix of `a` by its matrix of `b`, as `numpy.matmul` does.

    Args:
        a: Matrices of shape (..., m, k), or one vector of shape (k,).
        b: Matrices of shape (..., k, n), or one vector of shape (k,).
        out: An array to fill, which shares no element with the inputs.

    Returns:
        The products, of shape (..., m, n), without the dimension that a vector lacks. NaN and
        infinity spread as in any BLAS.

    >>> matmul([[0, -1], [1, 0]], [3, 4]).tolist()
    [-4.0, 3.0]
    """
    return product("matmul", a, b, out, 1, 0, 0, _core)
