"""What shoal needs from an array library."""

import functools
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from . import _core

Array = Any
Operand = tuple[Any, ...]  # as extension.cpp describes it
Shape = tuple[int, ...]

# Types go by their codes in shoal.h. Two floating types promote to the bitwise or of their codes.
TYPE_NAMES = ("float32", "float64", "complex64", "complex128", "int32")
FLOAT32, FLOAT64, COMPLEX64, COMPLEX128, INT32 = range(5)
REAL_TYPE = (FLOAT32, FLOAT64, FLOAT32, FLOAT64)
EPSILON = (2.0**-23, 2.0**-52) * 2
SMALLEST_NORMAL = (2.0**-126, 2.0**-1022) * 2
INT32_MAX = 2**31 - 1


class Library(ABC):
    """Reads, describes and allocates one library's arrays."""

    def __init__(self, xp: Any, dtypes: list[Any]) -> None:
        self.xp = xp  # its module with NumPy's functions, to call inside `computing`
        self.dtypes = dtypes  # the library's own, in the order of TYPE_NAMES
        self.codes = {dtype: code for code, dtype in enumerate(dtypes)}

    @abstractmethod
    def read(self, name: str, array: Array, integers: int = FLOAT64) -> tuple[Array, int]:
        """The array and its type, converted only if a kernel could not read it in place.

        Integers and booleans get the type `integers`.
        """

    @abstractmethod
    def read_indices(self, name: str, array: Array) -> Array:
        """Integers as int32. One that does not fit stays outside the range of any index."""

    def computing(self, like: Array) -> AbstractContextManager[Any]:
        """In this, the library's own functions run at once, beside `like`, and do not warn."""
        return nullcontext()

    def strides(self, array: Array) -> Shape:
        """In any unit, or () if the library has none."""
        strides: Shape = array.strides
        return strides

    def distinct(self, array: Array) -> Array:
        """A view with one entry along each broadcast axis, or the array itself if it has none."""
        strides = self.strides(array)
        if 0 in strides:
            for axis, size in enumerate(array.shape):
                if size > 1 and strides[axis] == 0:
                    array = array[(slice(None),) * axis + (slice(1),)]
        return array

    def map_once(self, function: Callable[..., Array], array: Array, *arguments: Any) -> Array:
        """Apply a function entry by entry, so that what is broadcast stays so."""
        distinct = self.distinct(array)
        result = function(distinct, *arguments)
        return result if distinct is array else self.xp.broadcast_to(result, array.shape)

    def cast(self, array: Array, code: int) -> Array:
        """The library's own conversion, which may write out every entry of a broadcast array."""
        with self.computing(array):
            return array.astype(self.dtypes[code])

    def convert(self, array: Array, code: int) -> Array:
        return self.map_once(self.cast, array, code)

    def assign(self, target: Array, values: Array) -> Array:
        """Fill the target and return it, or return its like if the library cannot."""
        target[...] = values
        return target

    def nearest_type(self, code: int) -> int:
        """The type that stands for this one in the library's arrays."""
        return code

    @abstractmethod
    def to_numpy(self, array: Array) -> Array:
        """The entries, once the work on the current stream is done."""

    def has_bits(self, array: Array, bits: int) -> bool:
        """Whether any of the integers has one of the bits, found without copying to the host."""
        # The first test needs no temporary array, and usually decides.
        with self.computing(array):
            return bool(array.any() and (array & bits).any())

    @abstractmethod
    def check_writable(self, name: str, array: Array) -> None:
        """Raise unless a kernel can write to the array."""

    @abstractmethod
    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        """A new array on the device of `like`."""

    @abstractmethod
    def describe(self, array: Array, code: int) -> Operand: ...

    def new_output(self, like: Array, shape: Shape, code: int) -> tuple[Array, Operand]:
        array = self.empty(like, shape, code)
        return array, self.describe(array, code)

    def stream(self, array: Array) -> int:
        """The stream on which to queue work for the array."""
        return 0

    def finish(self, array: Array) -> None:  # noqa: B027
        """Called once work that reads the array is queued."""

    def mark_written(self, array: Array) -> None:  # noqa: B027
        """Called once work that writes to the caller's array is queued."""


def computed_type(name: str, dtype: Any, integers: int) -> int:
    """The type in which to compute with entries of a NumPy dtype."""
    if dtype.kind in "biu":
        return integers
    if dtype.name in ("float16", "bfloat16"):
        return FLOAT32
    if dtype.name not in TYPE_NAMES:
        raise TypeError(
            f"{name} has type {dtype}, expected a boolean, integer, floating or complex type of at "
            "most double precision"
        )
    return TYPE_NAMES.index(dtype.name)


def check_integers(name: str, dtype: Any, are_integers: bool) -> None:
    if not are_integers:
        raise TypeError(f"{name} has type {dtype}, expected an integer type")


def as_indices(array: Array, name: str, widest: Any = "int64") -> Array:
    """`Library.read_indices`, for an array with NumPy's methods that needs converting."""
    check_integers(name, array.dtype, array.dtype.kind in "iu")
    return array.astype(widest).clip(-1, INT32_MAX).astype("int32")


def with_nvidia_wheels(error: RuntimeError, call: Callable[..., None], *arguments: Any) -> None:
    """Repeat a call that raised `error`, if it lacked a library that NVIDIA's wheels have."""
    title, lacking, _ = str(error).partition(" was not found (")
    if not (
        lacking and importlib.util.find_spec("cuda") and importlib.util.find_spec("cuda.pathfinder")
    ):
        raise error
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        for name in ("nvrtc",) if title == "NVRTC" else ("cublas", "cusolver"):
            load_nvidia_dynamic_lib(name)
    except DynamicLibNotFoundError:
        raise error from None
    call(*arguments)


@functools.cache
def open_gpu(device: int) -> None:
    """Raise unless shoal can run on the GPU."""
    try:
        _core.check_device(device)
    except RuntimeError as error:
        with_nvidia_wheels(error, _core.check_device, device)
