from contextlib import AbstractContextManager
from typing import Any

import cupy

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
    open_gpu,
)


def _is_addressable(array: Array) -> bool:
    """Whether strides in elements describe the array. A view as a wider type may be packed."""
    return all(offset % array.itemsize == 0 for offset in (array.data.ptr, *array.strides))


def _copy_bytes(array: Array) -> Array:
    """Copy an array that is not addressable. CuPy's own kernels would fault on it too."""
    return array[..., None].view(cupy.uint8).copy().view(array.dtype)[..., 0]


class CuPy(Library):
    def __init__(self) -> None:
        super().__init__(cupy, [cupy.dtype(name) for name in TYPE_NAMES])

    def _addressable(self, array: Array) -> Array:
        return array if _is_addressable(array) else self.map_once(_copy_bytes, array)

    def read(self, name: str, array: Array, integers: int = FLOAT64) -> tuple[Array, int]:
        code = computed_type(name, array.dtype, integers)
        with array.device:
            array = self._addressable(array)
            if array.dtype != self.dtypes[code]:
                array = self.convert(array, code)
        return array, code

    def read_indices(self, name: str, array: Array) -> Array:
        with array.device:
            array = self._addressable(array)
            if array.dtype == self.dtypes[INT32]:
                return array
            return self.map_once(as_indices, array, name)

    def computing(self, like: Array) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = like.device
        return device

    def to_numpy(self, array: Array) -> Array:
        with array.device:
            return array.get()

    def check_writable(self, name: str, array: Array) -> None:
        if not _is_addressable(array):
            raise ValueError(f"{name} has strides {array.strides}, expected aligned whole elements")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        with like.device:
            return cupy.empty(shape, self.dtypes[code])

    def describe(self, array: Array, code: int) -> Operand:
        strides = tuple(stride // array.itemsize for stride in array.strides)
        return array.data.ptr, code, array.device.id, array.shape, strides

    def stream(self, array: Array) -> int:
        open_gpu(array.device.id)
        stream: int = cupy.cuda.get_current_stream(array.device.id).ptr
        return stream
