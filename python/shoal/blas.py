"""BLAS on batches: all of level 2, and gemm, trsm and syrk.

Each function updates its target in place and returns it. Sizes come from shapes, any strides are
used as they are, and the batches of the inputs broadcast to that of the target. Vectors are
(..., n), and a matrix is stored in one of three ways:

- Full: (..., m, n). Of a triangular, symmetric or Hermitian one, only the `uplo` triangle counts.
- Band: (..., k + 1, n), with entry (i, j) at [i - j, j] if lower, and at [k + i - j, j] if upper.
- Packed: (..., n (n + 1) / 2), with the triangle column by column.

Entries outside the band or triangle have no effect and are not written. `trans` is "N", "T" or "C",
for op(A) = A, its transpose or its conjugate transpose. A target is not read if `beta` is 0, and
may then be left out.

>>> import numpy as np
>>> gemv([[1, 2], [3, 4]], [1, 1], trans="T").tolist()
[4.0, 6.0]
>>> spr(np.zeros(3), [1, 2], alpha=2).tolist()
[2.0, 4.0, 8.0]
"""

import operator

from ._blas_call import (
    ABSENT,
    Scalar,
    Side,
    Trans,
    Uplo,
    flags,
    letter,
    product,
    run,
    shape_of,
)
from ._library import Array

__all__ = [
    "gbmv",
    "gemm",
    "gemv",
    "ger",
    "gerc",
    "geru",
    "hbmv",
    "hemv",
    "her",
    "her2",
    "hpmv",
    "hpr",
    "hpr2",
    "sbmv",
    "spmv",
    "spr",
    "spr2",
    "symv",
    "syr",
    "syr2",
    "syrk",
    "tbmv",
    "tbsv",
    "tpmv",
    "tpsv",
    "trmv",
    "trsm",
    "trsv",
]


def gemv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    trans: Trans = "N",
) -> Array:
    """``y = alpha op(A) x + beta y``."""
    options = flags(trans=trans)
    return product(
        "gemv", a, x, y, alpha, beta, options, lambda a, _: a[-1:] if options else a[-2:-1]
    )


def gbmv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    kl: int,
    ku: int,
    m: int | None = None,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    trans: Trans = "N",
) -> Array:
    """``y = alpha op(A) x + beta y``, for an m x n band of `kl` lower and `ku` upper diagonals.

    `a` is (..., kl + ku + 1, n), with entry (i, j) at [ku + i - j, j]. By default m is the length
    of the vector that it goes with, or else n.
    """
    options = flags(trans=trans)
    name, vector = ("x", x) if options else ("y", y)
    if m is not None:
        if operator.index(m) < 0:
            raise ValueError(f"m is {m}, expected at least 0")
        if vector is not None and (shape := shape_of(name, vector))[-1:] != (m,):
            raise ValueError(f"{name} has shape {shape}, expected (..., {m}), as m is")
    band = operator.index(kl), operator.index(ku)
    return product(
        "gbmv",
        a,
        x,
        y,
        alpha,
        beta,
        options,
        lambda a, _: a[-1:] if options or m is None else (m,),
        band,
    )


def symv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a symmetric matrix."""
    return product("symv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def sbmv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a symmetric band matrix."""
    return product("sbmv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def spmv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a symmetric packed matrix."""
    return product("spmv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def hemv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a Hermitian matrix."""
    return product("hemv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def hbmv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a Hermitian band matrix."""
    return product("hbmv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def hpmv(
    a: Array,
    x: Array,
    y: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
) -> Array:
    """``y = alpha A x + beta y``, for a Hermitian packed matrix."""
    return product("hpmv", a, x, y, alpha, beta, flags(uplo), lambda _, x: x[-1:])


def trmv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A) x``, for a triangular matrix."""
    return run("trmv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def tbmv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A) x``, for a triangular band matrix."""
    return run("tbmv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def tpmv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A) x``, for a triangular packed matrix."""
    return run("tpmv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def trsv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A)^-1 x``, for a triangular matrix."""
    return run("trsv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def tbsv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A)^-1 x``, for a triangular band matrix."""
    return run("tbsv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def tpsv(
    a: Array, x: Array, *, uplo: Uplo = "L", trans: Trans = "N", unit_diagonal: bool = False
) -> Array:
    """``x = op(A)^-1 x``, for a triangular packed matrix."""
    return run("tpsv", [a, x, ABSENT], 1, flags(uplo, trans, unit_diagonal))


def ger(a: Array, x: Array, y: Array, *, alpha: Scalar = 1) -> Array:
    """``A += alpha x y^T``."""
    return run("ger", [a, x, y], 0, 0, alpha)


def geru(a: Array, x: Array, y: Array, *, alpha: Scalar = 1) -> Array:
    """``A += alpha x y^T``, as `ger`."""
    return run("geru", [a, x, y], 0, 0, alpha)


def gerc(a: Array, x: Array, y: Array, *, alpha: Scalar = 1) -> Array:
    """``A += alpha x y^H``."""
    return run("gerc", [a, x, y], 0, 0, alpha)


def syr(a: Array, x: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x x^T``, for a symmetric matrix."""
    return run("syr", [a, x, ABSENT], 0, flags(uplo), alpha)


def syr2(a: Array, x: Array, y: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x y^T + alpha y x^T``, for a symmetric matrix."""
    return run("syr2", [a, x, y], 0, flags(uplo), alpha)


def spr(a: Array, x: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x x^T``, for a symmetric packed matrix."""
    return run("spr", [a, x, ABSENT], 0, flags(uplo), alpha)


def spr2(a: Array, x: Array, y: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x y^T + alpha y x^T``, for a symmetric packed matrix."""
    return run("spr2", [a, x, y], 0, flags(uplo), alpha)


def her(a: Array, x: Array, *, alpha: float = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x x^H``, for a Hermitian matrix."""
    return run("her", [a, x, ABSENT], 0, flags(uplo), alpha)


def her2(a: Array, x: Array, y: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x y^H + conj(alpha) y x^H``, for a Hermitian matrix."""
    return run("her2", [a, x, y], 0, flags(uplo), alpha)


def hpr(a: Array, x: Array, *, alpha: float = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x x^H``, for a Hermitian packed matrix."""
    return run("hpr", [a, x, ABSENT], 0, flags(uplo), alpha)


def hpr2(a: Array, x: Array, y: Array, *, alpha: Scalar = 1, uplo: Uplo = "L") -> Array:
    """``A += alpha x y^H + conj(alpha) y x^H``, for a Hermitian packed matrix."""
    return run("hpr2", [a, x, y], 0, flags(uplo), alpha)


def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    trans_a: Trans = "N",
    trans_b: Trans = "N",
) -> Array:
    """``C = alpha op(A) op(B) + beta C``."""
    of_a, of_b = letter("trans_a", trans_a, "NTC"), letter("trans_b", trans_b, "NTC")
    return product(
        "gemm",
        a,
        b,
        c,
        alpha,
        beta,
        of_a + 4 * of_b,
        lambda a, b: (a[-1 if of_a else -2], b[-2 if of_b else -1]),
    )


def trsm(
    a: Array,
    b: Array,
    *,
    alpha: Scalar = 1,
    side: Side = "L",
    uplo: Uplo = "L",
    trans: Trans = "N",
    unit_diagonal: bool = False,
) -> Array:
    """``B = alpha op(A)^-1 B`` for a triangular matrix, or on side "R", ``alpha B op(A)^-1``."""
    return run("trsm", [a, b, ABSENT], 1, flags(uplo, trans, unit_diagonal, side), alpha)


def syrk(
    a: Array,
    c: Array | None = None,
    *,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    uplo: Uplo = "L",
    trans: Trans = "N",
) -> Array:
    """``C = alpha op(A) op(A)^T + beta C``, in one triangle. The other one of a new C is zero."""
    options = flags(uplo, trans)
    return product(
        "syrk", a, ABSENT, c, alpha, beta, options, lambda a, _: 2 * (a[-1 if options & 3 else -2],)
    )
