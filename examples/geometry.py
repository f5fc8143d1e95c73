"""Align point sets, estimate surface normals and find homographies, on generated data.

    python examples/geometry.py [--device cuda]

The GPU needs CuPy. Both devices run the same code: `xp` is the module of the arrays.
"""

import argparse
import importlib

import numpy as np
import shoal


def align(moving, fixed):
    """The rotation and shift that bring each set of points (..., k, 3) nearest to another."""
    start, end = moving.mean(-2)[..., None, :], fixed.mean(-2)[..., None, :]
    covariance = shoal.matmul((fixed - end).swapaxes(-1, -2), moving - start)
    rotation = shoal.polar(covariance, proper=True).U
    return rotation, (end - shoal.matmul(start, rotation.swapaxes(-1, -2)))[..., 0, :]


def normals(neighbours):
    """The unit normal of each neighbourhood (..., k, 3), and the variances along its three axes."""
    offsets = neighbours - neighbours.mean(-2)[..., None, :]
    variances, axes = shoal.eigh(
        shoal.matmul(offsets.swapaxes(-1, -2), offsets) / offsets.shape[-2]
    )
    return axes[..., 0], variances


def homography(xp, source, target):
    """The H, up to scale, that maps each set of four or more points (..., k, 2) to another."""
    (p, to_p), (q, to_q) = centre(xp, source), centre(xp, target)
    zero = xp.zeros_like(p)
    rows = [
        xp.concatenate([p, zero, -q[..., :1] * p], -1),
        xp.concatenate([zero, p, -q[..., 1:2] * p], -1),
    ]
    # Four points give eight rows, and only the full form has a ninth vector.
    null = shoal.svd(xp.concatenate(rows, -2), full_matrices=source.shape[-2] == 4).Vh[..., -1, :]
    return shoal.solve(
        to_q, shoal.matmul(null.reshape((*null.shape[:-1], 3, 3)), to_p), check=False
    )


def centre(xp, points):
    """Homogeneous points of unit size around the origin, and the map that takes them there."""
    mean = points.mean(-2)
    offsets = points - mean[..., None, :]
    scale = 1 / xp.sqrt((offsets**2).mean((-2, -1)))
    zero = xp.zeros_like(scale)
    entries = [
        scale,
        zero,
        -scale * mean[..., 0],
        zero,
        scale,
        -scale * mean[..., 1],
        zero,
        zero,
        zero + 1,
    ]
    moved = xp.concatenate([offsets * scale[..., None, None], xp.ones_like(points[..., :1])], -1)
    return moved, xp.stack(entries, -1).reshape((*scale.shape, 3, 3))


def project(h, points):
    """Apply homographies to NumPy points."""
    mapped = points @ h[..., :2].swapaxes(-1, -2) + h[..., None, :, 2]
    return mapped[..., :2] / mapped[..., 2:]


def errors(put, get, xp, count):
    """The worst error of each fit. `put` and `get` convert from and to NumPy."""
    rng = np.random.default_rng(0)
    turn = shoal.polar(rng.normal(size=(count, 3, 3)), proper=True).U
    # Flat, so that a reflection would fit as well as the rotation.
    flat = rng.normal(size=(count, 20, 3)) * [1, 1, 0]
    placed = flat @ turn.swapaxes(-1, -2) + 10 * rng.normal(size=(count, 1, 3))
    rotation, _ = align(put(flat), put(placed))
    normal, _ = normals(put(placed))

    h = np.eye(3) + rng.normal(size=(count, 3, 3)) * [
        [0.1, 0.1, 20],
        [0.1, 0.1, 20],
        [5e-5, 5e-5, 0],
    ]
    corners = [[0, 0], [640, 0], [640, 480], [0, 480]] + 30 * rng.normal(size=(count, 4, 2))
    found = get(homography(xp, put(corners), put(project(h, corners))))
    others = rng.uniform(0, 480, size=(count, 5, 2))
    return {
        "rotations": abs(get(rotation) - turn).max(),
        "normals": abs(np.cross(get(normal), turn[..., 2])).max(),
        "homographies, in pixels": abs(project(found, others) - project(h, others)).max(),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    xp = importlib.import_module("cupy" if parser.parse_args().device == "cuda" else "numpy")
    get = getattr(xp, "asnumpy", np.asarray)
    for name, error in errors(xp.asarray, get, xp, 100_000).items():
        print(f"{name}: worst error {error:.0e}")


if __name__ == "__main__":
    main()
