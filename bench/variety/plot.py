"""Usage: plot.py OUTPUT PICTURE.svg

Draws speed against size from what bench_variety printed, and prints a table of each size's mean and worst case.
"""

import re
import sys
from pathlib import Path
from statistics import geometric_mean

import matplotlib  # type: ignore[import-not-found, unused-ignore]
from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]

# The lines that main.cpp and compare.hpp print.
SIZE = re.compile(r"^== (\d+)x(\d+)$", re.MULTILINE)
KERNEL = re.compile(r"^(\S+) +kiln .* (\S+)x$", re.MULTILINE)
TIE = 1.15

Speeds = dict[tuple[int, int], dict[str, float]]


def read_speeds(output: str) -> Speeds:
    parts = SIZE.split(output)[1:]
    return {
        (int(height), int(width)): {name: float(speed) for name, speed in KERNEL.findall(lines)}
        for height, width, lines in zip(parts[::3], parts[1::3], parts[2::3])
    }


def print_table(speeds: Speeds) -> None:
    print("| Size | Geometric mean | Faster | Slower | Worst |\n|---|---:|---:|---:|---|")
    for (height, width), kernels in speeds.items():
        ratios = kernels.values()
        faster, slower = sum(ratio > TIE for ratio in ratios), sum(ratio < 1 / TIE for ratio in ratios)
        worst, name = min((ratio, name) for name, ratio in kernels.items())
        print(f"| {height} x {width} | {geometric_mean(ratios):.2f} | {faster} | {slower} | {worst:.2f}, `{name}` |")


def draw(speeds: Speeds, file: Path) -> None:
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln", "font.size": 9})
    figure = Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    elements = [height * width for height, width in speeds]
    for name in sorted(set.intersection(*map(set, speeds.values()))):
        axes.plot(elements, [kernels[name] for kernels in speeds.values()], color="#999999", linewidth=0.6, alpha=0.6)
    means = [geometric_mean(kernels.values()) for kernels in speeds.values()]
    axes.plot(elements, means, color="#0072b2", linewidth=2.5, marker="o", label="Geometric mean")
    axes.axhline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", yscale="log", xlabel="Size", ylabel="kiln's speed over the plain loop's")
    axes.set_xticks(elements, [f"{height} x {width}" for height, width in speeds])
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params(axis="x", which="minor", bottom=False)
    axes.set_title("Everyday kernels, one line each", fontsize=10)
    axes.legend(loc="upper left")
    figure.savefig(file, metadata={"Date": None})


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    output = Path(sys.argv[1]).read_text(encoding="utf-8")
    speeds = read_speeds(output)
    if "DIFFERENT" in output or not speeds or not all(speeds.values()):
        sys.exit(f"{sys.argv[1]} is not the output of a run of bench_variety in which all results agree")
    print_table(speeds)
    draw(speeds, Path(sys.argv[2]))


if __name__ == "__main__":
    main()
