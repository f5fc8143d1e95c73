"""Time the Python interface beside the array library's own SVD. The GPU rows need PyTorch."""

import argparse
import timeit

import numpy as np
import shoal

SHAPES = [(3, 3), (100, 3, 3), (100_000, 3, 3), (2000, 12, 12), (500, 40, 10), (48, 48)]


def microseconds(function, a, wait):
    """The median time of a call, when calls are made back to back."""

    def sample(calls):
        start = timeit.default_timer()
        for _ in range(calls):
            function(a, full_matrices=False)
        wait()
        return (timeit.default_timer() - start) / calls

    sample(1)
    calls = max(1, min(2000, int(0.02 / sample(1))))
    return float(np.median([sample(calls) for _ in range(5)])) * 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu"])
    put, peer, wait = np.asarray, np.linalg.svd, lambda: None
    if parser.parse_args().device == "gpu":
        import torch

        put, peer, wait = lambda a: torch.tensor(a).cuda(), torch.linalg.svd, torch.cuda.synchronize

    print("| float32 shape | shoal, µs | The library's own, µs |\n|---|--:|--:|")
    for shape in SHAPES:
        a = put(np.random.default_rng(0).normal(size=shape).astype("float32"))
        ours, theirs = (microseconds(function, a, wait) for function in (shoal.svd, peer))
        print(f"| {shape} | {ours:.1f} | {theirs:.1f} |")


if __name__ == "__main__":
    main()
