"""The results as Markdown."""

import math
from collections.abc import Iterable

from .results import AUTOSCHEDULERS, TITLES, Results, Workload, mean_ratio

HEADINGS = {
    "main": "The 18 workloads",
    "odd": "Odd sizes",
    "cached": "Sizes that fit in cache",
    "unaligned": "Data one element off a 64-byte boundary",
    "double": "Double",
    "f16": "f16",
    "u8": "u8",
    "strided": "Strided views",
    "small": "Small calls",
}
TIE = 1.15


def number(microseconds: float) -> str:
    """Three figures, or all of the whole part. A time that was not measured is blank."""
    if not math.isfinite(microseconds):
        return ""
    return f"{microseconds:,.0f}" if microseconds >= 99.95 else f"{microseconds:#.3g}"


def shape_of(workload: Workload) -> str:
    return " x ".join(map(str, workload.shape))


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, rule, *rows))


def summary(workloads: list[Workload]) -> str:
    worst = min(workloads, key=Workload.ratio)
    behind = sum(each.ratio() < 1 for each in workloads)
    return (
        f"Geometric mean: **{mean_ratio(workloads):.2f}**. Behind on {behind} of {len(workloads)}. "
        f"Lowest: {worst.ratio():.2f}, on {worst.short_name}."
    )


def comparison(workloads: list[Workload]) -> str:
    columns = [column for column in TITLES if any(math.isfinite(each.time(column)) for each in workloads)]

    def row(workload: Workload) -> list[str]:
        rival = workload.rival()
        times = {column: number(workload.time(column)) for column in columns}
        if rival:
            fastest = "kiln" if workload.ratio() >= 1 else rival.column
            times[fastest] = f"**{times[fastest]}**"
        return [workload.short_name, shape_of(workload), *times.values(), f"{workload.ratio():.2f}"]

    header = ["Workload", "Shape", *(TITLES[column] for column in columns), "Ratio"]
    return table(header, map(row, workloads)) + "\n\n" + summary(workloads)


def schedules(workloads: list[Workload]) -> str:
    def row(workload: Workload) -> list[str]:
        searched = [
            min((entry.time for entry in workload.entries if name in entry.label), default=math.inf)
            for name in AUTOSCHEDULERS
        ]
        return [workload.name, *map(number, [workload.time("kiln"), workload.time("halide"), *searched])]

    return table(["Workload", "kiln", "By hand", *AUTOSCHEDULERS], map(row, workloads))


def growth(results: Results) -> str:
    def row(large: Workload) -> list[str]:
        small = results.workloads[large.short_name]
        work = large.work / small.work
        factors = [large.time(column) / small.time(column) for column in ("kiln", "loops", "limit")]
        faults = []
        if factors[0] > TIE * work:
            faults.append("time, as the limit's does" if factors[0] <= TIE * factors[2] else "time")
        if large.workspace_bytes > TIE * work * small.workspace_bytes:
            faults.append("memory")
        return [
            large.short_name,
            shape_of(large),
            number(large.time("kiln")),
            *map(number, [work, *factors]),
            f"{small.workspace_bytes:,}",
            f"{large.workspace_bytes:,}",
            ", ".join(faults),
        ]

    header = ["Workload", "Shape", "kiln", "Growth of the work", "Of kiln's time", "Of the loops'", "Of the limit's"]
    header += ["Workspace before, bytes", "After", "Outgrows the work by over 15%"]
    return table(header, map(row, results.group("tenfold")))


def threads(results: Results) -> str:
    def row(shared: Workload) -> list[str]:
        alone = results.workloads[shared.short_name]
        times = [alone.time("loops"), alone.time("kiln"), shared.time("kiln")]
        return [shared.short_name, *map(number, times), f"{times[1] / times[2]:.2f}"]

    header = ["Workload", "Plain loops, one thread", "kiln, one thread", "kiln, two threads", "Speed-up"]
    return table(header, map(row, results.group("threads")))


def markdown(results: Results) -> str:
    facts = {**results.machine, **{TITLES[peer]: version for peer, version in results.versions.items()}}
    parts = [
        "# Benchmark results",
        "Times are in microseconds, and the fastest that counts is bold. The ratio is the fastest counted peer's time\n"
        "over kiln's, so over 1 means that kiln is faster. Fast maths gives up accuracy, and is not counted.",
        "\n".join(
            [f"- {name}: {value}" for name, value in facts.items()]
            + [f"- Skipped {name}: {reason}" for name, reason in results.skipped.items()]
        ),
    ]
    for group, heading in HEADINGS.items():
        if workloads := results.group(group):
            parts += [f"## {heading}", comparison(workloads)]
        if with_halide := [each for each in workloads if math.isfinite(each.time("halide"))]:
            parts += ["## Halide's schedules", schedules(with_halide)]
    if results.group("tenfold"):
        parts += ["## Ten times the work", growth(results)]
    if results.group("threads"):
        parts += ["## Two threads", threads(results)]
    return "\n\n".join(parts) + "\n"
