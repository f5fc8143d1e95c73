"""Finds an array's library, and handles the `out` and `status` arguments."""

import functools
import importlib
import sys

from ._library import TYPE_NAMES, Array, Library, Operand, Shape
from ._numpy import NumPy

# The module and class of the arrays, and ours that handles them.
_OPTIONAL = (("torch", "Tensor", "PyTorch"), ("cupy", "ndarray", "CuPy"), ("jax", "Array", "Jax"))
_by_type: dict[type, Library] = {}


@functools.cache
def _instance(kind: type[Library]) -> Library:
    return kind()  # type: ignore[call-arg]


def _find(array: Array) -> Library:
    # A library that has not been imported cannot have made the array.
    for module, array_class, handler in _OPTIONAL:
        if isinstance(array, getattr(sys.modules.get(module), array_class, ())):
            return _instance(getattr(importlib.import_module(f"._{module}", __package__), handler))
    return _instance(NumPy)


def library_of(array: Array) -> Library:
    kind = type(array)
    if kind not in _by_type:
        _by_type[kind] = _find(array)
    return _by_type[kind]


def describe_output(name: str, array: Array, shape: Shape, code: int) -> Operand:
    """Check an array that the caller wants filled."""
    library = library_of(array)
    library.check_writable(name, array)
    if array.dtype != library.dtypes[code]:
        raise TypeError(f"{name} has type {array.dtype}, expected {TYPE_NAMES[code]}")
    if tuple(array.shape) != shape:
        raise ValueError(f"{name} has shape {tuple(array.shape)}, expected {shape}")
    return library.describe(array, code)


def mark_written(*arrays: Array) -> None:
    for array in arrays:
        if array is not None:
            library_of(array).mark_written(array)
