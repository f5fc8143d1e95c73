import torch

from ._library import (
    COMPLEX64,
    FLOAT32,
    FLOAT64,
    INT32,
    INT32_MAX,
    TYPE_NAMES,
    Array,
    Library,
    Operand,
    Shape,
    check_integers,
    open_gpu,
)


def _check_plain(name: str, tensor: Array) -> None:
    if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
        raise TypeError(f"{name} is a sparse, nested or quantized tensor, expected a dense one")
    if not (tensor.is_cpu or (tensor.is_cuda and torch.version.hip is None)):
        raise TypeError(f"{name} is on {tensor.device}, expected the CPU or an NVIDIA GPU")
    if tensor.requires_grad and torch.is_grad_enabled():
        raise TypeError(
            f"{name} requires a gradient, which shoal does not compute: use detach() or no_grad()"
        )


def _resolved(tensor: Array) -> Array:
    return tensor.resolve_conj().resolve_neg()


def _as_indices(tensor: Array) -> Array:
    return tensor.long().clamp(-1, INT32_MAX).int()


class PyTorch(Library):
    def __init__(self) -> None:
        super().__init__(torch, [getattr(torch, name) for name in TYPE_NAMES])

    def read(self, name: str, array: Array, integers: int = FLOAT64) -> tuple[Array, int]:
        _check_plain(name, array)
        if array.is_conj() or array.is_neg():  # these are flags, not yet in the memory
            array = self.map_once(_resolved, array)
        code = self.codes.get(array.dtype, INT32)
        if code == INT32:
            narrow = FLOAT32 if array.is_floating_point() else integers
            code = COMPLEX64 if array.is_complex() else narrow
            array = self.convert(array, code)
        return array, code

    def read_indices(self, name: str, array: Array) -> Array:
        _check_plain(name, array)
        if array.dtype is torch.int32 and not array.is_neg():
            return array
        other = array.is_floating_point() or array.is_complex() or array.dtype is torch.bool
        check_integers(name, array.dtype, not other)
        return self.map_once(_as_indices, array)

    def strides(self, array: Array) -> Shape:
        strides: Shape = array.stride()
        return strides

    def cast(self, array: Array, code: int) -> Array:
        return array.to(self.dtypes[code])

    def to_numpy(self, array: Array) -> Array:
        return array.cpu().numpy()

    def check_writable(self, name: str, array: Array) -> None:
        _check_plain(name, array)
        if array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is a conjugated or negated view, expected a plain tensor")

    def empty(self, like: Array, shape: Shape, code: int) -> Array:
        # Each keyword, and a shape in one piece, adds a good part to the cost of this call.
        dtype = self.dtypes[code]
        if shape and dtype is like.dtype:
            return like.new_empty(*shape)
        return like.new_empty(shape, dtype=dtype)

    def describe(self, array: Array, code: int) -> Operand:
        return array.data_ptr(), code, array.get_device(), array.shape, array.stride()

    def stream(self, array: Array) -> int:
        device = array.get_device()
        if device < 0:
            return 0
        open_gpu(device)
        # torch.cuda.current_stream gives the same, but takes as long as a launch.
        stream: int = torch._C._cuda_getCurrentRawStream(device)
        return stream

    def mark_written(self, array: Array) -> None:
        torch.autograd.graph.increment_version(array)
