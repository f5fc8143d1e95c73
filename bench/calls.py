"""Time the Python interface beside the array library's own. The GPU rows need PyTorch."""

import argparse
import functools
import timeit

import numpy as np
import shoal

SQUARES = [(3, 3), (100, 3, 3), (100_000, 3, 3), (2000, 12, 12), (48, 48)]
TALL = [(8, 3), (100, 8, 3), (100_000, 8, 3), (2000, 64, 7), (100_000, 8)]
SHAPES = {
    "svd": [*SQUARES[:4], (500, 40, 10), SQUARES[4]],
    # PyTorch's eigh fails on a GPU with 100,000 matrices.
    **dict.fromkeys(["eigh", "polar"], (*SQUARES[:2], (10_000, 3, 3), *SQUARES[3:])),
    **dict.fromkeys(["det", "solve", "inv", "cholesky"], SQUARES),
    **dict.fromkeys(["lstsq", "qr", "pinv"], TALL),
    "matmul": [*SQUARES, (2000, 40, 40), (1000, 1000)],
}
CHECKED = ["solve", "inv", "cholesky"]


def microseconds(call, wait):
    """The median time of a call, when calls are made back to back."""

    def sample(calls):
        start = timeit.default_timer()
        for _ in range(calls):
            call()
        wait()
        return (timeit.default_timer() - start) / calls

    sample(1)
    calls = max(1, min(2000, int(0.02 / sample(1))))
    return float(np.median([sample(calls) for _ in range(5)])) * 1e6


def inputs(name, shape):
    rng = np.random.default_rng(0)
    a = rng.normal(size=shape)
    if name == "matmul":
        return a, a
    if name in CHECKED:  # so that no matrix fails
        a = a @ a.swapaxes(-1, -2) + np.eye(shape[-1])
    return (a, rng.normal(size=(*shape[:-1], 1))) if name in ("solve", "lstsq") else (a,)


def numpy_lstsq(a, b):
    """NumPy's takes no batch."""
    return [np.linalg.lstsq(a[i], b[i], rcond=None) for i in np.ndindex(a.shape[:-2])]


def row(name, shape, put, peer, wait):
    arrays = [put(a.astype("float32")) for a in inputs(name, shape)]
    options = {"full_matrices": False} if name == "svd" else {}

    def time(module, **more):
        loops = module is np.linalg and name == "lstsq" and len(shape) > 2
        function = numpy_lstsq if loops else getattr(module, name)
        call = functools.partial(function, *arrays, **options, **more)
        return f"{microseconds(call, wait):.1f}"

    unchecked = time(shoal, check=False) if name in CHECKED else ""
    theirs = time(peer) if hasattr(peer, name) else ""
    return f"| {name} | {shape} | {time(shoal)} | {unchecked} | {theirs} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    parser.add_argument("--only", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    arguments = parser.parse_args()
    put, peer, wait = np.asarray, np.linalg, lambda: None
    if arguments.device == "gpu":
        import torch

        put, peer, wait = lambda a: torch.tensor(a).cuda(), torch.linalg, torch.cuda.synchronize

    print("| Function | float32 shape | shoal, µs | check=False, µs | The library's own, µs |")
    print("|---|---|--:|--:|--:|")
    for name in arguments.only:
        for shape in SHAPES[name]:
            print(row(name, shape, put, peer, wait))


if __name__ == "__main__":
    main()
