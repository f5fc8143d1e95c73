from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from ._library import (
    FLOAT64,
    INT32,
    TYPE_NAMES,
    Array,
    Library,
    Operand,
    Shape,
    as_indices,
    computed_type,
)


def _is_addressable(array: Array) -> bool:
    """Whether strides in elements describe the array. A field of a record array may be packed."""
    flags = array.flags
    return bool(flags.aligned) and (
        flags.c_contiguous or all(stride % array.itemsize == 0 for stride in array.strides)
    )


def _plain(name: str, array: Array) -> Array:
    if isinstance(array, np.ma.MaskedArray):
        raise TypeError(f"{name} is a masked array, expected a plain one: use filled()")
    return np.asarray(array)


class NumPy(Library):
    """Also takes lists, and whatever else `numpy.asarray` does."""

    def __init__(self) -> None:
        super().__init__(np, [np.dtype(name) for name in TYPE_NAMES])

    def read(self, name: str, array: Array, integers: int = FLOAT64) -> tuple[Array, int]:
        if type(array) is not np.ndarray:
            array = _plain(name, array)
        code = self.codes.get(array.dtype, INT32)
        if code == INT32 or not (array.flags.carray or _is_addressable(array)):
            code = computed_type(name, array.dtype, integers)
            array = self.map_once(np.ndarray.astype, array, self.dtypes[code])
        return array, code

    def read_indices(self, name: str, array: Array) -> Array:
        if type(array) is not np.ndarray:
            array = _plain(name, array)
        if array.dtype == self.dtypes[INT32] and _is_addressable(array):
            return array
        return self.map_once(as_indices, array, name)

    def computing(self, like: Array) -> AbstractContextManager[Any]:
        return np.errstate(all="ignore")

    def cast(self, array: Array, code: int) -> Array:
        if code & FLOAT64:  # nothing overflows, and errstate takes longer than a small conversion
            return array.astype(self.dtypes[code])
        return super().cast(array, code)

    def to_numpy(self, array: Array) -> Array:
        return array

    def check_writable(self, name: str, array: Array) -> None:
        if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
            if isinstance(array, np.generic):
                raise TypeError(
                    f"{name} is a NumPy scalar, which is immutable, expected an array: for one "
                    "value, a 0-d array such as np.array(scalar)"
                )
            raise TypeError(f"{name} is a {type(array).__name__}, expected a plain array")
        if not array.flags.writeable:
            raise ValueError(f"{name} is read-only, expected a writable array")
        if not _is_addressable(array):
            raise ValueError(f"{name} has strides {array.strides}, expected aligned whole elements")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        return np.empty(shape, self.dtypes[code])

    def describe(self, array: Array, code: int) -> Operand:
        return array, code

    def new_output(self, like: Array, shape: Shape, code: int) -> tuple[Array, Operand]:
        array = np.empty(shape, self.dtypes[code])  # two calls fewer count, on one small matrix
        return array, (array, code)
