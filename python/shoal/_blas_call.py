"""What the BLAS functions share: reading options and inputs, and finding the target's type."""

import numbers
from collections.abc import Callable
from typing import Literal

from . import _core
from ._arrays import NUMPY, broadcast, launch, leading, library_of, read_number
from ._library import COMPLEX64, FLOAT32, FLOAT64, INT32, TYPE_NAMES, Array, Library, Shape

Scalar = complex
Trans = Literal["N", "T", "C"]
Uplo = Literal["L", "U"]
Side = Literal["L", "R"]

ABSENT = object()  # an array that the routine does not take; None is a bad argument
# Options, to add to a Transpose of call.hpp for A, and four times one for B.
UPPER, UNIT_DIAGONAL, RIGHT = 16, 32, 64

_NAMES = {"gemm": "abc", "trsm": "abc", "syrk": "abc", "matmul": ("a", "b", "out")}


def letter(name: str, value: object, letters: str) -> int:
    """Which of BLAS's letters the value is, in either case."""
    place = letters.find(value.upper()) if isinstance(value, str) and len(value) == 1 else -1
    if place < 0:
        raise ValueError(f"{name} is {value!r}, expected {' or '.join(map(repr, letters))}")
    return place


def flags(uplo: str = "L", trans: str = "N", unit_diagonal: bool = False, side: str = "L") -> int:
    options = UNIT_DIAGONAL if unit_diagonal else 0
    if uplo != "L":
        options += UPPER * letter("uplo", uplo, "LU")
    if trans != "N":
        options += letter("trans", trans, "NTC")
    if side != "L":
        options += RIGHT * letter("side", side, "LR")
    return options


def shape_of(name: str, array: Array) -> Shape:
    return tuple(library_of(array).read(name, array)[0].shape)


def _scalar(name: str, value: Array) -> complex:
    if type(value) in (int, float) or isinstance(value, numbers.Complex):
        return complex(value)
    return read_number(name, value)


def _submit(
    routine: str, arrays: list[Array], written: int, code: int, library: Library, *options: object
) -> None:
    operands = [None if x is ABSENT else library_of(x).describe(x, code) for x in arrays]
    launch(library, arrays[written], _core.blas, _core.blas_routines[routine], *operands, *options)


def run(
    routine: str,
    arrays: list[Array],
    written: int,
    options: int,
    alpha: Scalar = 1,
    beta: Scalar = 0,
    band: tuple[int, int] = (0, 0),
) -> Array:
    """Update the target, which is `arrays[written]`, and return it."""
    names = _NAMES.get(routine, "axy")
    target = arrays[written]
    library = library_of(target)
    library.check_writable(names[written], target)
    own = library.codes.get(target.dtype, INT32)
    if own == INT32:
        raise TypeError(
            f"{names[written]} has type {target.dtype}, expected float32, float64, complex64 or "
            "complex128, as it is updated in place"
        )
    promoted = FLOAT32
    for k, array in enumerate(arrays):
        if k == written or array is ABSENT:
            continue
        source = library_of(array)
        array, code = source.read(names[k], array, own & FLOAT64)
        if code & ~own & COMPLEX64:
            raise TypeError(
                f"{names[k]} is complex, expected a real type, as {names[written]} has "
                f"{TYPE_NAMES[own]}"
            )
        arrays[k] = array if code == own else source.convert(array, own)
        promoted |= code
    if routine == "matmul" and promoted != own:
        raise TypeError(f"out has type {target.dtype}, expected {TYPE_NAMES[promoted]}")
    scalars = _scalar("alpha", alpha), _scalar("beta", beta)
    _submit(routine, arrays, written, own, library, *scalars, options, *band)
    library.mark_written(target)
    return target


def product(
    routine: str,
    a: Array,
    x: Array,
    y: Array | None,
    alpha: Scalar,
    beta: Scalar,
    options: int,
    core_of: Callable[[Shape, Shape], Shape],
    band: tuple[int, int] = (0, 0),
) -> Array:
    """`run`, for a target that may be None. core_of(shape of a, shape of x) ends its shape."""
    if y is not None:
        return run(routine, [a, x, y], 2, options, alpha, beta, band)
    names = _NAMES.get(routine, "axy")
    scalar = _scalar("alpha", alpha)
    if _scalar("beta", beta) != 0:
        raise ValueError(f"beta is {beta}, expected 0, as {names[2]} is None")
    arrays: list[Array] = [a, x, ABSENT]
    codes = []
    shapes: list[Shape] = [(), ()]
    library: Library = NUMPY
    like: Array = None
    batch: Shape = ()
    code = COMPLEX64 if scalar.imag else FLOAT32
    for k in range(1 if x is ABSENT else 2):
        own = library_of(arrays[k])
        arrays[k], found = own.read(names[k], arrays[k])
        codes.append(found)
        shapes[k] = tuple(arrays[k].shape)
        rank = _core_rank(routine, k, len(shapes[k]))
        if len(shapes[k]) < rank:
            raise ValueError(
                f"{names[k]} has shape {shapes[k]}, expected {rank} dimensions or more"
            )
        batch = broadcast(batch, names[k], shapes[k], rank)
        code |= found
        if like is None or own is not library:
            library = leading(library, names[k], own)
            like = arrays[k] if library is own else like
    code = library.nearest_type(code)
    for k, found in enumerate(codes):
        if found != code:
            arrays[k] = library_of(arrays[k]).convert(arrays[k], code)
    y = library.empty(like, batch + core_of(*shapes), code)
    if routine == "syrk":
        with library.computing(y):
            y = library.xp.zeros_like(y)
    arrays[2] = y
    _submit(routine, arrays, 2, code, library, scalar, 0, options, *band)
    return y[()] if library is NUMPY and not y.shape else y  # NumPy gives scalars


def _core_rank(routine: str, place: int, ndim: int) -> int:
    if routine == "matmul":
        return 1 if ndim <= 1 else 2
    is_matrix = routine in _NAMES or (place == 0 and routine not in ("spmv", "hpmv"))
    return 2 if is_matrix else 1
