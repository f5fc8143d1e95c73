"""Lanczos on a batch of symmetric matrices, with BLAS calls that work on the columns of Q in place.

    python examples/lanczos.py [--device cuda]

The GPU needs CuPy. Both devices run the same code.
"""

import argparse
import importlib

import numpy as np
import shoal
from shoal import blas


def lanczos(xp, a, start, steps):
    """An orthonormal Q for each A, with Q^T A Q tridiagonal, and A Q."""
    q = xp.zeros((*a.shape[:-1], steps + 1), dtype=a.dtype)
    aq = xp.zeros_like(q[..., :steps])
    q[..., 0] = start / xp.linalg.norm(start, axis=-1, keepdims=True)
    for k in range(steps):
        known, new = q[..., : k + 1], q[..., k + 1]
        new[...] = blas.gemv(a, q[..., k], aq[..., k])  # from one strided column to another
        for _ in range(2):  # twice is enough to keep Q orthogonal
            blas.gemv(known, blas.gemv(known, new, trans="T"), new, alpha=-1, beta=1)
        new /= xp.linalg.norm(new, axis=-1, keepdims=True)
    return q[..., :steps], aq


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    xp = importlib.import_module("cupy" if parser.parse_args().device == "cuda" else "numpy")

    rng = np.random.default_rng(0)
    root = xp.asarray(rng.normal(size=(1000, 48, 48)))
    a = blas.gemm(root, root, trans_b="T")
    q, aq = lanczos(xp, a, xp.asarray(rng.normal(size=(1000, 48))), steps=24)

    # Had Q been known, one product would have done the work of the loop's first gemv.
    print(f"loop against one gemm: {abs(aq - shoal.matmul(a, q)).max() / abs(aq).max():.0e}")
    largest, exact = (shoal.svdvals(x)[:, 0] for x in (blas.gemm(q, aq, trans_a="T"), a))
    print(f"largest eigenvalues, worst error: {abs(largest / exact - 1).max():.0e}")


if __name__ == "__main__":
    main()
