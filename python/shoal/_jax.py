from contextlib import AbstractContextManager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from . import _core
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

_DLPACK_CUDA = 2  # the CPU is 1, and every other kind of device is above


def _ordinal(array: Array) -> int:
    kind, index = array.__dlpack_device__()
    return int(index) if kind == _DLPACK_CUDA else -1


def _check_plain(name: str, array: Array) -> None:
    if isinstance(array, jax.core.Tracer):
        raise TypeError(f"{name} is a JAX tracer, expected an array: call shoal outside jit")
    if len(array.devices()) > 1 or array.__dlpack_device__()[0] > _DLPACK_CUDA:
        raise TypeError(f"{name} is on {array.devices()}, expected one CPU or NVIDIA GPU")


class Jax(Library):
    """JAX does not share its stream, so a call waits for its input and for its own work."""

    def __init__(self) -> None:
        super().__init__(jnp, [jnp.dtype(name) for name in TYPE_NAMES])

    def read(self, name: str, array: Array, integers: int = FLOAT64) -> tuple[Array, int]:
        _check_plain(name, array)
        code = self.nearest_type(computed_type(name, array.dtype, integers))
        return self.cast(array, code), code

    def read_indices(self, name: str, array: Array) -> Array:
        _check_plain(name, array)
        if array.dtype == self.dtypes[INT32]:
            return array
        with jax.ensure_compile_time_eval():
            return as_indices(array, name, jax.dtypes.canonicalize_dtype(jnp.int64))

    def computing(self, like: Array) -> AbstractContextManager[Any]:
        at_once: AbstractContextManager[Any] = jax.ensure_compile_time_eval()
        return at_once

    def strides(self, array: Array) -> Shape:
        return ()

    def assign(self, target: Array, values: Array) -> Array:
        return values.astype(target.dtype)

    def nearest_type(self, code: int) -> int:
        # Unless 64-bit types are enabled, JAX has no float64.
        return self.codes[jax.dtypes.canonicalize_dtype(self.dtypes[code])]

    def to_numpy(self, array: Array) -> Array:
        return np.asarray(array)

    def check_writable(self, name: str, array: Array) -> None:
        raise TypeError(f"{name} is a JAX array, which is immutable, expected a writable array")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        (device,) = like.devices()
        with jax.ensure_compile_time_eval(), jax.default_device(device):
            return jnp.empty(shape, self.dtypes[code], device=device)

    def describe(self, array: Array, code: int) -> Operand:
        return array.block_until_ready(), code, _ordinal(array)

    def stream(self, array: Array) -> int:
        if _ordinal(array) >= 0:
            open_gpu(_ordinal(array))
        return 0

    def finish(self, array: Array) -> None:
        _core.synchronize(_ordinal(array))
