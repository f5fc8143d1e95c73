"""Fit a diffusion tensor to each voxel by weighted least squares, and plot the anisotropy."""

import argparse
import time

import numpy as np
import shoal

# The unknowns are these entries of the tensor D, then the log of the signal without diffusion.
ROWS, COLUMNS = [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]


def fit(xp, design, signals):
    """Fit log(signals) = design @ x. `xp` is the module of the arrays, on any device."""
    logs = xp.log(signals.clip(1, None))[..., None]
    # Without weights, the one design is factored once for all voxels.
    first = shoal.lstsq(design, logs).solution[..., 0]
    # The variance of a log is that of the signal over its square. A lost signal gets no weight.
    weights = xp.exp(2 * (first @ design.T)) * (signals > 0)
    return shoal.lstsq(design, logs, weights=weights)


def anisotropy(xp, solution):
    """The fractional anisotropy: 0 for free diffusion, and 1 for diffusion along a line."""
    xx, xy, yy, xz, yz, zz = (solution[..., i, 0] for i in range(6))
    shear = 2 * (xy**2 + xz**2 + yz**2)
    spread = ((xx - yy) ** 2 + (yy - zz) ** 2 + (zz - xx) ** 2) / 3 + shear
    return xp.sqrt(1.5 * spread / (xx**2 + yy**2 + zz**2 + shear).clip(1e-30, None))


def make_design(directions=64, b_value=1000):
    """One image without diffusion, then one for each direction of a spiral on a half sphere."""
    z = (np.arange(directions) + 0.5) / directions
    angle = np.arange(directions) * np.pi * (3 - np.sqrt(5))
    g = np.stack([np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z], -1)
    g = np.vstack([np.zeros(3), g])
    products = g[:, ROWS] * g[:, COLUMNS] * np.where(np.equal(ROWS, COLUMNS), 1, 2)
    return np.column_stack([-b_value * products, np.ones(len(g))])


def make_phantom(size):
    """The unknowns of a slice in which a straight bundle of fibres crosses a ring, in mm^2/s."""
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    angle = np.arctan2(y, x)
    tensors = 0.4e-3 * np.eye(3)
    for distance, direction in (
        (np.hypot(x, y) - 0.6, np.stack([-np.sin(angle), np.cos(angle), 0 * x], -1)),
        (y - x / 2, np.array([2, 1, 0]) / np.sqrt(5)),
    ):
        density = np.exp(-((distance / 0.16) ** 4))[..., None, None]
        tensors = tensors + 1.2e-3 * density * direction[..., :, None] * direction[..., None, :]
    return np.dstack([tensors[..., ROWS, COLUMNS], np.full_like(x, np.log(1000))])


def measure(design, unknowns, noise):
    """Magnitude images, whose noise is Rician."""
    real, imaginary = np.random.default_rng(0).normal(
        0, noise, (2, *unknowns.shape[:-1], len(design))
    )
    return np.hypot(np.exp(unknowns @ design.T) + real, imaginary)


def plot(values, file):
    from matplotlib.figure import Figure

    while values.ndim > 2:
        values = values[..., values.shape[-1] // 2]
    figure = Figure(figsize=(4, 3.2), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(np.atleast_2d(values), cmap="magma", vmin=0, vmax=1, origin="lower")
    axes.set_axis_off()
    figure.colorbar(image, label="fractional anisotropy")
    figure.savefig(file, dpi=100)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="cuda needs CuPy")
    parser.add_argument("--signals", help="a .npy file of shape (..., m); by default, generated")
    parser.add_argument("--design", help="a .npy file of shape (m, 7); by default, generated")
    parser.add_argument("--shape", type=int, nargs="+", help="the grid of a flat list of voxels")
    parser.add_argument("--output", default="anisotropy.png", help="needs matplotlib")
    args = parser.parse_args()
    if args.signals and not args.design:
        parser.error("--signals needs --design")
    return args


def main():
    args = parse_arguments()
    xp = np
    if args.device == "cuda":
        import cupy as xp

    design = np.load(args.design) if args.design else make_design()
    truth = None if args.signals else make_phantom(128)
    signals = np.load(args.signals) if args.signals else measure(design, truth, noise=20)
    design, signals = (xp.asarray(x, np.float32) for x in (design, signals))

    for _ in range(2):  # on a GPU, the first call compiles the kernels
        start = time.perf_counter()
        result = fit(xp, design, signals)
        full_rank = int((result.rank == 7).sum())  # this waits for the GPU
        seconds = time.perf_counter() - start
    values = anisotropy(xp, result.solution)
    values = values if xp is np else values.get()

    print(f"{values.size} voxels in {seconds * 1e3:.1f} ms on {args.device}, {full_rank} of rank 7")
    print(f"median anisotropy {np.nanmedian(values):.3f}")
    if truth is not None:
        print(f"median error {np.median(abs(values - anisotropy(np, truth[..., None]))):.3f}")
    plot(values.reshape(args.shape or values.shape), args.output)


if __name__ == "__main__":
    main()
