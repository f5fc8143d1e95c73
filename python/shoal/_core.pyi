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
def square(
    function: int,
    a: _Operand,
    b: _Operand | None,
    x: _Operand,
    third: _Operand | None,
    status: _Operand | None,
    options: int,
    stream: int,
    /,
) -> None: ...
def is_clear_on_host(status: _Operand, bits: int, /) -> bool: ...
def wait_for(array: _Operand, stream: int, /) -> None: ...
def check_device(device: int, /) -> None: ...
def synchronize(device: int, /) -> None: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
