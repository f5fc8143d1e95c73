"""What the functions on square matrices share: reading inputs, making outputs, and the check."""

from . import _core
from ._arrays import (
    NUMPY,
    broadcast,
    describe_output,
    leading,
    library_of,
    mark_written,
    not_matrices,
    unpack,
)
from ._library import INT32, REAL_TYPE, Array, with_nvidia_wheels
from ._status import raise_failures

# As SquareFunction in square.hpp.
DET, SLOGDET, SOLVE, INV, CHOLESKY, LU_FACTOR, LU_SOLVE, CHO_SOLVE, SOLVE_TRIANGULAR = range(9)
# Options, to add to a Transpose of square.hpp.
POSITIVE_DEFINITE, UPPER, UNIT_DIAGONAL = 4, 8, 16

_MATRIX_NAMES = ("a", "a", "a", "a", "a", "a", "lu", "c", "a")
_PAIRS = {SLOGDET: ("sign", "logabsdet"), LU_FACTOR: ("lu", "piv")}
_ABSENT = object()  # None is a bad argument


def run(
    function: int,
    options: int,
    check: bool,
    out: Array | None,
    status: Array | None,
    a: Array,
    b: Array = _ABSENT,
    piv: Array = _ABSENT,
) -> Array:
    """Return the output, or a tuple of the two.

    This is one function because on a small matrix, each Python call is a part of the time.
    """
    name = _MATRIX_NAMES[function]
    library = a_library = library_of(a)
    a, code = library.read(name, a)
    shape = tuple(a.shape)
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise not_matrices(name, shape)
    batch, like = shape[:-2], a
    b_operand = third_operand = status_operand = None

    if b is _ABSENT:
        x_shape = batch if function <= SLOGDET else shape
    else:
        if piv is not _ABSENT:
            piv_library = library_of(piv)
            piv = piv_library.read_indices("piv", piv)
            third_operand = piv_library.describe(piv, INT32)
            batch = broadcast(batch, "piv", piv.shape, 1)
            if piv_library is not library and leading(library, "piv", piv_library) is piv_library:
                library, like = piv_library, piv
        b_library = library_of(b)
        b, b_code = b_library.read("b", b)
        if b_library is not library and leading(library, "b", b_library) is b_library:
            library, like = b_library, b
        if b_code != code or library is not a_library:
            a_code, code = code, library.nearest_type(code | b_code)
            a = a if a_code == code else a_library.convert(a, code)
            b = b if b_code == code else b_library.convert(b, code)
        b_operand = b_library.describe(b, code)
        if b.ndim < 2:
            x_shape = (*batch, shape[-1])
        else:
            batch = broadcast(batch, "b", b.shape, 2)
            x_shape = (*batch, shape[-1], b.shape[-1])

    if function not in _PAIRS:
        if out is None:
            result, x_operand = library.new_output(like, x_shape, code)
        else:
            result, x_operand = out, describe_output("out", out, x_shape, code)
    else:
        second = (batch, REAL_TYPE[code]) if function == SLOGDET else (shape[:-1], INT32)
        if out is None:
            x, x_operand = library.new_output(like, x_shape, code)
            y, third_operand = library.new_output(like, *second)
        else:
            x, y = unpack("out", out, *_PAIRS[function])
            x_operand = describe_output("out[0]", x, x_shape, code)
            third_operand = describe_output("out[1]", y, *second)
        result = x, y

    codes = status
    if status is not None:
        status_operand = describe_output("status", status, batch, INT32)
    elif check:
        codes, status_operand = library.new_output(like, batch, INT32)

    a_operand = a_library.describe(a, code)
    stream = 0 if library is NUMPY else library.stream(like)
    call = function, a_operand, b_operand, x_operand, third_operand, status_operand, options, stream
    try:
        _core.square(*call)
    except RuntimeError as error:
        with_nvidia_wheels(error, _core.square, *call)
    if library is not NUMPY:
        library.finish(like)
    if out is not None:
        mark_written(*(result if function in _PAIRS else (result,)))
    if status is not None:
        mark_written(status)
    if check and status_operand is not None:
        raise_failures(name, codes, status_operand, library, stream)
    if not x_shape and library is NUMPY and out is None:  # NumPy gives scalars
        return result[()] if function == DET else (x[()], y[()])
    return result
