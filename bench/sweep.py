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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path, help="the program shoal_bench")
    parser.add_argument("device", choices=("cpu", "gpu"))
    parser.add_argument("output", type=Path)
    parser.add_argument("--operations", nargs="+", choices=OPERATIONS, default=list(OPERATIONS))
    parser.add_argument("--types", nargs="+", default=["f32", "f64"])
    parser.add_argument("--sizes", nargs="+", type=int, default=range(1, 161))
    args = parser.parse_args()

    def points(name, sizes):
        batches = [(n, batch) for n in sizes for batch in (batch_of(name, n, args.device), 1)]
        return [(kind, *each) for kind in args.types for each in batches]

    # Checking the results compiles the kernels too, on every core.
    cores = len(os.sched_getaffinity(0))
    shares = [(name, args.sizes[i::cores]) for name in args.operations for i in range(cores)]
    with ThreadPoolExecutor(cores) as pool:
        checks = [
            pool.submit(run, args, name, points(name, sizes), "--check", "--no-peers")
            for name, sizes in shares
            if sizes
        ]

    with args.output.open("w", newline="") as file:
        output = csv.writer(file)
        output.writerow(("operation", "type", "n", "batch", "shoal_ns", "peer", "peer_ns"))
        peers_of_svd = {}
        for name in args.operations:
            own = points(name, args.sizes)
            borrows = name in WITH_PEERS_OF_SVD
            rows = run(args, name, own, "--brief", *["--no-peers"] * borrows)
            for point, row in zip(own, rows, strict=True):
                if name == "svd":
                    peers_of_svd[point] = row[6:8]
                peer = peers_of_svd.get(point, row[6:8]) if borrows else row[6:8]
                output.writerow((name, *point, row[3], *peer))
            file.flush()
    for check in checks:
        check.result()


if __name__ == "__main__":
    main()
