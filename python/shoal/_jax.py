import jax
import jax.numpy as jnp

from . import _core
from ._library import TYPE_NAMES, Array, Library, Operand, Shape, computed_type, open_gpu

_DLPACK_CUDA = 2  # the CPU is 1, and every other kind of device is above


def _ordinal(array: Array) -> int:
    kind, index = array.__dlpack_device__()
    return int(index) if kind == _DLPACK_CUDA else -1


class Jax(Library):
    """JAX does not share its stream, so a call waits for its input and for its own work."""

    def __init__(self) -> None:
        super().__init__([jnp.dtype(name) for name in TYPE_NAMES])

    def read(self, name: str, array: Array) -> tuple[Array, int]:
        if isinstance(array, jax.core.Tracer):
            raise TypeError(f"{name} is a JAX tracer, expected an array: call shoal outside jit")
        if len(array.devices()) > 1 or array.__dlpack_device__()[0] > _DLPACK_CUDA:
            raise TypeError(f"{name} is on {array.devices()}, expected one CPU or NVIDIA GPU")
        # Unless 64-bit types are enabled, JAX has no float64 to give integers.
        dtype = jax.dtypes.canonicalize_dtype(self.dtypes[computed_type(name, array.dtype)])
        with jax.ensure_compile_time_eval():
            return array.astype(dtype), self.codes[dtype]

    def check_writable(self, name: str, array: Array) -> None:
        raise TypeError(f"{name} is a JAX array, which is immutable, expected a writable array")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        (device,) = like.devices()
        with jax.ensure_compile_time_eval(), jax.default_device(device):
            return jnp.empty(shape, self.dtypes[code], device=device)

    def describe(self, array: Array, code: int) -> Operand:
        return array.block_until_ready(), code

    def stream(self, array: Array) -> int:
        if _ordinal(array) >= 0:
            open_gpu(_ordinal(array))
        return 0

    def finish(self, array: Array) -> None:
        _core.synchronize(_ordinal(array))
