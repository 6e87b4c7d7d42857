"""What a run has measured, and what follows from it."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Optional

from .options import group_of

TOLERANCE = 1e-4
LOOSE = ("fastmath", "fast_exp")  # these give up accuracy, so they are shown but not counted
AUTOSCHEDULERS = ("Mullapudi2016", "Adams2019", "Li2018")
TITLES = {
    "kiln": "kiln",
    "loops": "Plain loops",
    "eigen": "Eigen",
    "xtensor": "xtensor",
    "opencv": "OpenCV",
    "halide": "Halide",
    "auto": "Halide, auto",
    "onednn": "oneDNN",
    "openblas": "OpenBLAS",
    "loose": "Fast maths",
    "limit": "Limit",
}


def column_of(label: str) -> str:
    if any(word in label for word in LOOSE):
        return "loose"
    if any(word in label for word in AUTOSCHEDULERS):
        return "auto"
    return label.split("/")[0].split("-")[0]


@dataclass
class Entry:
    """One variant of one program, on one workload."""

    program: str
    label: str
    microseconds: list[float] = field(default_factory=list)  # one for each round
    checksums: list[float] = field(default_factory=list)

    @property
    def time(self) -> float:
        return min(self.microseconds, default=math.inf)

    @property
    def column(self) -> str:
        return column_of(self.label)

    @property
    def is_counted(self) -> bool:
        return self.column not in ("kiln", "limit", "loose")


@dataclass
class Workload:
    name: str
    shape: list[int]
    work: float
    entries: list[Entry] = field(default_factory=list)
    workspace_bytes: int = 0
    notes: dict[str, str] = field(default_factory=dict)

    @property
    def group(self) -> str:
        return group_of(self.name)

    @property
    def short_name(self) -> str:
        return self.name.rpartition("/")[2]

    def time(self, column: str) -> float:
        """The least time in a column, which is infinite if nothing ran there."""
        return min((entry.time for entry in self.entries if entry.column == column), default=math.inf)

    def rival(self) -> Optional[Entry]:
        """The fastest counted peer."""
        return min((entry for entry in self.entries if entry.is_counted), key=lambda entry: entry.time, default=None)

    def ratio(self) -> float:
        """Over 1 when kiln is faster than every counted peer."""
        rival = self.rival()
        return rival.time / self.time("kiln") if rival else math.nan


@dataclass
class Results:
    machine: dict[str, str]
    workloads: dict[str, Workload]
    skipped: dict[str, str]
    versions: dict[str, str] = field(default_factory=dict)

    def group(self, name: str) -> list[Workload]:
        return [workload for workload in self.workloads.values() if workload.group == name]

    def disagreements(self, reference: str) -> list[str]:
        faults = []
        for workload in self.workloads.values():
            checked = self.workloads[workload.short_name] if workload.group == "threads" else workload
            expected = next(entry for entry in checked.entries if entry.program == reference).checksums[0]
            for entry in workload.entries:
                wrong = [each for each in entry.checksums if not abs(each - expected) <= TOLERANCE * abs(expected)]
                if wrong and entry.column != "limit":
                    faults.append(f"{workload.name}: {entry.label} has checksum {wrong[0]}, the plain loops {expected}")
        return faults


def mean_ratio(workloads: list[Workload]) -> float:
    return statistics.geometric_mean(workload.ratio() for workload in workloads)
