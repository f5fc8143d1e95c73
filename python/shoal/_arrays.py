"""Finds the library and the batch of a call, and handles its `out` and `status` arguments."""

import functools
import importlib
import numbers
import sys
from collections.abc import Callable, Sequence
from typing import Any

from numpy.linalg import LinAlgError

from ._library import (
    FLOAT64,
    INT32,
    REAL_TYPE,
    TYPE_NAMES,
    Array,
    Library,
    Operand,
    Shape,
    with_nvidia_wheels,
)
from ._numpy import NumPy

# The module and class of the arrays, and ours that handles them.
_OPTIONAL = (("torch", "Tensor", "PyTorch"), ("cupy", "ndarray", "CuPy"), ("jax", "Array", "Jax"))
_by_type: dict[type, Library] = {}


@functools.cache
def _instance(kind: type[Library]) -> Library:
    return kind()  # type: ignore[call-arg]


NUMPY = _instance(NumPy)


def _find(array: Array) -> Library:
    # A library that has not been imported cannot have made the array.
    for module, array_class, handler in _OPTIONAL:
        if isinstance(array, getattr(sys.modules.get(module), array_class, ())):
            return _instance(getattr(importlib.import_module(f"._{module}", __package__), handler))
    return NUMPY


def library_of(array: Array) -> Library:
    try:
        return _by_type[type(array)]
    except KeyError:
        return _by_type.setdefault(type(array), _find(array))


def leading(library: Library, name: str, other: Library) -> Library:
    """The library of the results, once input `name` joins the call. NumPy goes with any other."""
    if library is NUMPY:
        return other
    if other is not NUMPY and other is not library:
        raise TypeError(
            f"{name} is a {type(other).__name__} array, expected {type(library).__name__} or "
            "NumPy, as the inputs before it"
        )
    return library


def broadcast(batch: Shape, name: str, shape: Shape, core_rank: int) -> Shape:
    """The batch of a call, once input `name` joins it."""
    own = tuple(shape[: len(shape) - core_rank])
    if own == batch or not own:
        return batch
    if not batch:
        return own
    rank = max(len(batch), len(own))
    pairs = list(zip(*((1,) * (rank - len(x)) + x for x in (batch, own)), strict=True))
    if any(x != y and 1 not in (x, y) for x, y in pairs):
        raise ValueError(
            f"{name} has shape {tuple(shape)}, expected a batch that broadcasts with {batch}"
        )
    return tuple(y if x == 1 else x for x, y in pairs)


def read_matrices(name: str, array: Array) -> tuple[Library, Array, int, Shape]:
    """The library of an input of two or more dimensions, and the input, its type and its shape."""
    library = library_of(array)
    array, code = library.read(name, array)
    shape = tuple(array.shape)
    if len(shape) < 2:
        raise not_matrices(name, shape)
    return library, array, code, shape


def read_reals(name: str, array: Array, real: int) -> tuple[Library, Array, int]:
    """The library of an input that is not complex, and the input and its type."""
    library = library_of(array)
    array, code = library.read(name, array, real)
    if code != REAL_TYPE[code]:
        raise TypeError(f"{name} has type {array.dtype}, expected a real type")
    return library, array, code


def read_number(name: str, value: Array) -> float:
    """An option that is a real number, or a 0-d array of one."""
    if isinstance(value, numbers.Real):
        return value  # type: ignore[return-value]
    if getattr(value, "ndim", None) != 0:
        raise TypeError(f"{name} is {value!r}, expected a number or None")
    library, value, code = read_reals(name, value, FLOAT64)
    if library is not NUMPY and library.describe(value, code)[2] >= 0:  # reading it would wait
        raise TypeError(f"{name} is on a GPU, expected a number: use float({name})")
    return float(value)


def not_matrices(name: str, shape: Shape) -> LinAlgError:
    expected = "at least two dimensions" if len(shape) < 2 else "square matrices"
    return LinAlgError(f"{name} has shape {shape}, expected {expected}")


def unpack(name: str, value: object, *fields: str) -> Sequence[Array]:
    """Check an argument that is a tuple of these fields."""
    if isinstance(value, tuple | list):
        if len(value) == len(fields):
            return value
        found = f"{type(value).__name__} of {len(value)}"
    else:
        found = type(value).__name__
    raise TypeError(f"{name} is a {found}, expected a tuple ({', '.join(fields)})")


def describe_output(name: str, array: Array, shape: Shape, code: int) -> Operand:
    """Check an array that the caller wants filled."""
    library = library_of(array)
    library.check_writable(name, array)
    if array.dtype != library.dtypes[code]:
        raise TypeError(f"{name} has type {array.dtype}, expected {TYPE_NAMES[code]}")
    if tuple(array.shape) != shape:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, expected {shape}")
    return library.describe(array, code)


def make_outputs(
    library: Library, like: Array, out: object, fields: Sequence[str], *kinds: tuple[Shape, int]
) -> list[tuple[Array, Operand]]:
    """Allocate outputs of these shapes and types, or check those in the tuple `out`."""
    if out is None:
        return [library.new_output(like, shape, code) for shape, code in kinds]
    arrays = unpack("out", out, *fields)
    return [(arrays[i], describe_output(f"out[{i}]", arrays[i], *x)) for i, x in enumerate(kinds)]


def describe_status(status: Array | None, batch: Shape) -> Operand | None:
    return None if status is None else describe_output("status", status, batch, INT32)


def launch(library: Library, like: Array, function: Callable[..., None], *arguments: Any) -> None:
    """Call a function of the extension, on the stream that goes with `like`."""
    stream = 0 if library is NUMPY else library.stream(like)
    try:
        function(*arguments, stream)
    except RuntimeError as error:
        with_nvidia_wheels(error, function, *arguments, stream)
    if library is not NUMPY:
        library.finish(like)


def beside(target: Array, values: Array) -> Array:
    """The values in the library of `target`, which is on their device."""
    library, own = library_of(target), library_of(values)
    if library is own:
        return values
    return library.xp.from_dlpack(own.xp.asarray(values))  # NumPy's scalars have no DLPack


def fill(target: Array, values: Array) -> Array:
    """Put the values in a checked output. Use the result in its place."""
    library = library_of(target)
    with library.computing(target):
        return library.assign(target, beside(target, values))


def mark_written(*arrays: Array) -> None:
    for array in arrays:
        if array is not None:
            library_of(array).mark_written(array)
