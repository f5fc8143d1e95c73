import numpy as np

from ._library import INT32, TYPE_NAMES, Array, Library, Operand, Shape, computed_type


def _is_addressable(array: Array) -> bool:
    """Whether strides in elements describe the array. A field of a record array may be packed."""
    flags = array.flags
    return bool(flags.aligned) and (
        flags.c_contiguous or all(stride % array.itemsize == 0 for stride in array.strides)
    )


class NumPy(Library):
    """Also takes lists, and whatever else `numpy.asarray` does."""

    def __init__(self) -> None:
        super().__init__([np.dtype(name) for name in TYPE_NAMES])

    def read(self, name: str, array: Array) -> tuple[Array, int]:
        if type(array) is not np.ndarray:
            if isinstance(array, np.ma.MaskedArray):
                raise TypeError(f"{name} is a masked array, expected a plain one: use filled()")
            array = np.asarray(array)
        code = self.codes.get(array.dtype, INT32)
        if code == INT32 or not _is_addressable(array):
            code = computed_type(name, array.dtype)
            array = array.astype(self.dtypes[code])
        return array, code

    def check_writable(self, name: str, array: Array) -> None:
        if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"{name} is a {type(array).__name__}, expected a plain array")
        if not array.flags.writeable:
            raise ValueError(f"{name} is read-only, expected a writable array")
        if not _is_addressable(array):
            raise ValueError(f"{name} has strides {array.strides}, expected aligned whole elements")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        return np.empty(shape, self.dtypes[code])

    def describe(self, array: Array, code: int) -> Operand:
        return array, code
