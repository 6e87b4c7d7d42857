"""Usage: table.py FILE...

Prints a Markdown table of what the jobs printed, with each peer's geometric mean and worst case.
Each file holds the output of one job, and is named after it.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

# The line that race() in job.hpp prints.
CASE = re.compile(r"^(.+?) +\| kiln +(\S+) ms(.*)$", re.MULTILINE)
PEER = re.compile(r"\| (\S+) +\S+ ms ratio (\S+) +diff \S+ +(ok|WRONG)")
FASTEST = "the fastest"
# A gradient is timed beside its loss alone, which is no rival.
PART_OF_THE_JOB = "loss"


@dataclass
class Case:
    job: str
    name: str
    milliseconds: float
    ratios: dict[str, float]
    wrong: bool


def cases_in(output: Path) -> Iterator[Case]:
    for name, milliseconds, rest in CASE.findall(output.read_text(encoding="utf-8")):
        ratios = {peer: float(ratio) for peer, ratio, _ in PEER.findall(rest)}
        if rivals := [ratio for peer, ratio in ratios.items() if peer != PART_OF_THE_JOB]:
            ratios[FASTEST] = min(rivals)
        yield Case(output.stem, name, float(milliseconds), ratios, "WRONG" in rest)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |")


def print_cases(cases: list[Case], peers: list[str]) -> None:
    print_row("Job", "Case", "kiln, ms", *(f"Over {peer}" for peer in peers))
    print_row("---", "---", *["---:"] * (1 + len(peers)))
    for case in cases:
        ratios = (f"{case.ratios[peer]:.2f}" if peer in case.ratios else "" for peer in peers)
        print_row(case.job, case.name + (" (WRONG)" if case.wrong else ""), f"{case.milliseconds:.4g}", *ratios)


def print_summary(cases: list[Case], peers: list[str]) -> None:
    print_row("Over", "Geometric mean", "Behind on", "Worst")
    print_row("---", "---:", "---:", "---")
    for peer in peers:
        # A wrong result has no speed.
        timed = [(case.ratios[peer], case.name) for case in cases if peer in case.ratios and not case.wrong]
        if timed:
            mean = geometric_mean(ratio for ratio, _ in timed)
            behind = sum(ratio < 1 for ratio, _ in timed)
            worst, name = min(timed)
            print_row(peer, f"{mean:.2f}", f"{behind} of {len(timed)}", f"{worst:.2f}, {name}")


def main() -> None:
    cases = [case for argument in sys.argv[1:] for case in cases_in(Path(argument))]
    if not cases:
        sys.exit("no case has run")
    named = {peer for case in cases for peer in case.ratios} - {FASTEST}
    peers = sorted(named, key=lambda peer: (peer != "plain", peer))
    print_cases(cases, peers)
    print()
    print_summary(cases, [*peers, FASTEST])


if __name__ == "__main__":
    main()
