"""Draw the CSV file of sweep.py, and print a Markdown table of its worst steps and ratios."""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt
from chart import TYPES

COLUMNS = 4
STEPS = range(8, 128)


def read(path):
    """{operation: {(type, whether alone): {n: (our time, the peer's time or None)}}}"""
    curves = defaultdict(lambda: defaultdict(dict))
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            times = float(row["shoal_ns"]), float(row["peer_ns"]) if row["peer_ns"] else None
            curves[row["operation"]][row["type"], row["batch"] == "1"][int(row["n"])] = times
    return curves


def draw(axes, curves, alone):
    for kind, (name, colour) in TYPES.items():
        points = sorted(curves[kind, alone].items())
        for side, (label, style) in enumerate([(f"shoal, {name}", "-"), (f"peer, {name}", ":")]):
            known = [(n, times[side]) for n, times in points if times[side]]
            axes.plot(*zip(*known, strict=True), style, color=colour, label=label, linewidth=1.2)
    axes.set(yscale="log", xlabel="n", ylabel="ns a matrix")
    axes.spines[["top", "right"]].set_visible(False)


def worst_step(curve):
    ratio, n = max((curve[n + 1][0] / curve[n][0], n) for n in STEPS if {n, n + 1} <= curve.keys())
    return f"{ratio:.2f} at {n} → {n + 1}"


def least_speedup(curve):
    ratio, n = min((peer / ours, n) for n, (ours, peer) in curve.items() if peer)
    return f"{ratio:.2f} at {n}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path)
    parser.add_argument("chart", type=Path)
    args = parser.parse_args()
    operations = read(args.sweep)

    rows = -(-2 * len(operations) // COLUMNS)
    figure = plt.figure(figsize=(4 * COLUMNS, 2.6 * rows))
    print("| Operation | Type | Sizes | Largest step | Least speed-up | The same at batch 1 |")
    print("|---|---|--:|--:|--:|--:|")
    for place, (name, curves) in enumerate(operations.items()):
        for alone in (False, True):
            axes = figure.add_subplot(rows, COLUMNS, 2 * place + alone + 1)
            draw(axes, curves, alone)
            axes.set_title(f"{name}, {'batch 1' if alone else 'large batch'}")
        for kind in TYPES:
            batch, one = curves[kind, False], curves[kind, True]
            if batch:
                cells = len(batch), worst_step(batch), least_speedup(batch), least_speedup(one)
                print(f"| `{name}` | {kind} |", " | ".join(map(str, cells)), "|")
    figure.axes[0].legend(frameon=False, fontsize=8)
    figure.tight_layout()
    figure.savefig(args.chart, dpi=90)


if __name__ == "__main__":
    main()
