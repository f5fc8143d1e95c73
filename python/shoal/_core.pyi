from typing import Any

_Operand = tuple[Any, ...]

version: str

def svd(
    a: _Operand,
    u: _Operand | None,
    s: _Operand | None,
    vh: _Operand | None,
    status: _Operand | None,
    max_sweeps: int,
    tol: float,
    stream: int,
    /,
) -> None: ...
def check_device(device: int, /) -> None: ...
def synchronize(device: int, /) -> None: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
