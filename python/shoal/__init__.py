"""Linear algebra on batches of small matrices, for NVIDIA GPUs and SIMD CPUs.

Functions take NumPy, PyTorch, CuPy and JAX arrays without copying them, run where the data is, and
return the same kind of array.
"""

from numpy.linalg import LinAlgError

from . import blas
from ._cond import cond
from ._core import get_num_threads, set_num_threads
from ._core import version as __version__
from ._eigh import EighResult, eigh, eigvalsh
from ._lstsq import LstsqResult, lstsq
from ._matmul import matmul
from ._polar import PolarResult, polar
from ._qr import QRResult, qr
from ._spectral import matrix_rank, pinv
from ._square import (
    SlogdetResult,
    cho_solve,
    cholesky,
    det,
    inv,
    lu_factor,
    lu_solve,
    slogdet,
    solve,
    solve_triangular,
)
from ._status import Status
from ._svd import SVDResult, svd, svdvals

__all__ = [
    "EighResult",
    "LinAlgError",
    "LstsqResult",
    "PolarResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "Status",
    "__version__",
    "blas",
    "cho_solve",
    "cholesky",
    "cond",
    "det",
    "eigh",
    "eigvalsh",
    "get_num_threads",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_rank",
    "pinv",
    "polar",
    "qr",
    "set_num_threads",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
]
