"""Time each operation on n x n matrices for every n, in a large batch and alone, beside its peers.

It writes a CSV file, which sweep_chart.py draws and sums up.
"""

import argparse
import csv
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The name in shoal_bench, how a case is written, and the entries of a large batch on a GPU.
OPERATIONS = {
    "svd": ("svd", "{},accurate", 1 << 23),
    "eigh": ("eigh", "{}", 1 << 23),
    "polar": ("polar", "{}", 1 << 23),
    "pinv": ("pinv", "{}", 1 << 23),
    **{name: (name, "{}", 1 << 24) for name in ("det", "solve", "inv", "cholesky", "qr", "lstsq")},
    **{name: ("blas", name + "/{}", 1 << 24) for name in ("gemv", "gemm")},
}
WITH_PEERS_OF_SVD = ("polar", "pinv")


def batch_of(name, n, device):
    if device == "gpu":
        return min(OPERATIONS[name][2] // n**2, 1 << 22)
    return max((1 << 16) // n**2, 32)


def run(args, name, points, *options):
    """The rows of shoal_bench's table for these (type, n, batch)."""
    operation, form, _ = OPERATIONS[name]
    cases = [form.format(f"{kind}:{n}x{n},batch={batch}") for kind, n, batch in points]
    one_thread = {"SHOAL_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    table = subprocess.run(
        [args.bench, operation, args.device, *options, *cases],
        env=os.environ | one_thread,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()[4:]]


def measure(args, name, peers_of_svd):
    """Yield the rows of the CSV file for an operation."""
    sizes = [(kind, n) for kind in args.types for n in args.sizes]
    pairs = [[(kind, n, batch_of(name, n, args.device)), (kind, n, 1)] for kind, n in sizes]
    points = [point for pair in pairs for point in pair]

    def check(share):
        run(args, name, [point for pair in share for point in pair], "--check", "--no-peers")

    if not args.no_check:  # which also compiles the kernels on every core
        cores = min(len(os.sched_getaffinity(0)), len(pairs))
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(check, (pairs[i::cores] for i in range(cores))))

    borrows = name in WITH_PEERS_OF_SVD
    rows = run(args, name, points, "--brief", *["--no-peers"] * borrows)
    for point, row in zip(points, rows, strict=True):
        if name == "svd":
            peers_of_svd[point] = row[6:8]
        yield name, *point, row[3], *(peers_of_svd.get(point, row[6:8]) if borrows else row[6:8])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the program shoal_bench")
    parser.add_argument("device", choices=("cpu", "gpu"))
    parser.add_argument("output", type=Path)
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS))
    parser.add_argument("--types", nargs="+", default=["f32", "f64"])
    parser.add_argument("--sizes", nargs="+", type=int, default=range(1, 161))
    parser.add_argument("--no-check", action="store_true", help="do not check the results first")
    args = parser.parse_args()

    with args.output.open("w", newline="", buffering=1) as file:
        output = csv.writer(file)
        output.writerow(("operation", "type", "n", "batch", "shoal_ns", "peer", "peer_ns"))
        peers_of_svd = {}
        for name in args.operations:
            output.writerows(measure(args, name, peers_of_svd))


if __name__ == "__main__":
    main()
