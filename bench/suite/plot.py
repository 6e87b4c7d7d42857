"""The plot of kiln's speed against the fastest peer's."""

import math
from pathlib import Path

import matplotlib  # type: ignore[import-not-found, unused-ignore]
from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]

from .results import TITLES, Workload, mean_ratio

AHEAD, BEHIND, TIE = "#0072b2", "#d55e00", "#eeeeee"


def draw(workloads: list[Workload], cpu: str, file: Path) -> None:
    """The axis is logarithmic and centred on 1, so half the speed draws as long a bar as twice the speed."""
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln", "font.size": 9})
    figure = Figure(figsize=(7.5, 1.3 + 0.24 * len(workloads)), layout="constrained")
    axes = figure.subplots()
    doublings = [math.log2(each.ratio()) for each in workloads]
    reach = max(1, *map(abs, doublings)) * 1.2

    axes.axvspan(-math.log2(1.15), math.log2(1.15), color=TIE, zorder=0)
    axes.axvline(0, color="black", linewidth=0.8)
    rows = range(len(workloads))
    bars = axes.barh(rows, doublings, color=[AHEAD if each >= 0 else BEHIND for each in doublings], height=0.7)
    axes.bar_label(bars, [f"{each.ratio():.2f}" for each in workloads], padding=3)
    axes.set_yticks(rows, [each.name.replace("_", " ") for each in workloads])
    axes.set_ylim(len(workloads) - 0.4, -0.6)
    rivals = axes.secondary_yaxis("right")
    rivals.set_yticks(rows, [TITLES[rival.column] for rival in map(Workload.rival, workloads) if rival])

    ticks = range(-int(reach), int(reach) + 1)
    axes.set_xticks(ticks, [f"{2.0**tick:g}" for tick in ticks])
    axes.set_xlim(-reach, reach)
    axes.set_xlabel("kiln's speed over that of the fastest peer, named at the right. Grey is within 15%.")
    axes.set_title(f"Geometric mean {mean_ratio(workloads):.2f}, on one core of {cpu}", fontsize=10)
    figure.savefig(file, metadata={"Date": None})
