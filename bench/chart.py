"""Draw the speed-ups in tables that shoal_bench printed, one panel for each table."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt

TYPES = {"f32": ("float32", "#1f6fb2"), "f64": ("float64", "#e08a2e")}


def draw(axes, table):
    title, _, _, _, *lines = table.read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    speedups = {tuple(row[0].split(":")): float(row[-1]) for row in rows if row[-1]}
    shapes = list(dict.fromkeys(shape for _, shape in speedups))
    for side, (code, (name, colour)) in enumerate(TYPES.items()):
        found = [(i, speedups[code, s]) for i, s in enumerate(shapes) if (code, s) in speedups]
        places = [i - 0.2 + 0.4 * side for i, _ in found]
        bars = axes.bar(places, [x - 1 for _, x in found], 0.4, 1, color=colour, label=name)
        labels = [f"{x:.0f}" if x >= 10 else f"{x:.1f}" for _, x in found]
        axes.bar_label(bars, labels, fontsize=7)
    axes.set_xticks(range(len(shapes)), shapes, fontsize=8)
    # Bars rise from 1, so that a case where a peer is faster hangs below the line.
    axes.axhline(1, color="black", linewidth=0.8)
    least = min(speedups.values())
    lowest = 1 if least >= 1 else least / 2
    axes.set(title=title, yscale="log", ylim=(lowest, 2 * max(speedups.values())))
    axes.set_ylabel("speed-up over the best peer")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chart", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--columns", type=int, default=1, help="panels in a row")
    args = parser.parse_args()
    rows = math.ceil(len(args.tables) / args.columns)
    figure = plt.figure(figsize=(8 * args.columns, 2.6 * rows))
    for place, table in enumerate(args.tables, 1):
        draw(figure.add_subplot(rows, args.columns, place), table)
    figure.tight_layout()
    figure.savefig(args.chart, dpi=110)


if __name__ == "__main__":
    main()
