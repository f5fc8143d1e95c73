from typing import Any

_Operand = tuple[Any, ...]

version: str
blas_routines: dict[str, int]

def svd(
    a: _Operand,
    u: _Operand | None,
    s: _Operand | None,
    vh: _Operand | None,
    status: _Operand | None,
    hermitian: bool,
    max_sweeps: int,
    tol: float,
    stream: int,
    /,
) -> None: ...
def eigh(
    a: _Operand,
    w: _Operand,
    v: _Operand | None,
    status: _Operand | None,
    upper: bool,
    stream: int,
    /,
) -> None: ...
def polar(
    a: _Operand,
    u: _Operand,
    p: _Operand,
    status: _Operand | None,
    proper: bool,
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
def blas(
    routine: int,
    a: _Operand,
    x: _Operand | None,
    y: _Operand | None,
    alpha: complex,
    beta: complex,
    options: int,
    kl: int,
    ku: int,
    stream: int,
    /,
) -> None: ...
def qr(
    a: _Operand,
    q: _Operand | None,
    r: _Operand,
    tau: _Operand | None,
    status: _Operand | None,
    stream: int,
    /,
) -> None: ...
def fit(
    a: _Operand,
    b: _Operand,
    weights: _Operand | None,
    x: _Operand,
    residuals: _Operand,
    rank: _Operand,
    values: _Operand | None,
    status: _Operand | None,
    rcond: float | None,
    stream: int,
    /,
) -> None: ...
def spectral(
    function: int,
    a_name: str,
    a: _Operand,
    cutoffs_name: str,
    cutoffs: _Operand | None,
    rtol: float | None,
    tol: float | None,
    result: _Operand,
    status: _Operand | None,
    stream: int,
    /,
) -> None: ...
def rounding_cutoff(code: int, shorter_side: int, /) -> float: ...
def check_placement(
    name: str, input: _Operand, out: _Operand | None, status: _Operand | None, /
) -> None: ...
def is_clear_on_host(status: _Operand, bits: int, /) -> bool: ...
def wait_for(array: _Operand, stream: int, /) -> None: ...
def check_device(device: int, /) -> None: ...
def synchronize(device: int, /) -> None: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
