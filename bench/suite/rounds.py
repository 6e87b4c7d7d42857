"""Finds what the programs offer, and times it in interleaved rounds."""

import os
import subprocess
import sys
import time
from pathlib import Path

from .options import group_of
from .programs import GROUPS, Program, say
from .results import Entry, Results, Workload

# After the first round, a peer this many times slower than the fastest one is not timed again.
OUT_OF_THE_RACE = 2
OWN_VARIABLES = ("ONLY", "SKIP", "LIST", "THREADS")
CORES = sorted(os.sched_getaffinity(0))


def execute(
    folder: Path, program: str, cores: int = 1, **variables: str
) -> tuple[list[list[str]], list[tuple[str, str]]]:
    """The fields of each line of its output, and those of its notes."""
    inherited = {name: value for name, value in os.environ.items() if name not in OWN_VARIABLES}
    environment = {**inherited, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "HL_NUM_THREADS": "1", **variables}
    command = ["taskset", "-c", ",".join(map(str, CORES[:cores])), f"bin/{program}"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(
            f"{done.stderr}kiln: {program} ended with status {done.returncode} on {variables.get('ONLY', 'listing')}"
        )
    notes = [line.partition("\t")[::2] for line in done.stderr.splitlines() if "\t" in line]
    return [line.split("\t") for line in done.stdout.splitlines()], notes


def choose(folder: Path, reference: Program, wanted: list[str]) -> dict[str, Workload]:
    """The wanted workloads, with those of the 18 that they are measured against."""
    known = {}
    for name, _, work, *shape in execute(folder, reference.name, LIST="1")[0]:
        for each in (name, f"threads/{name}") if group_of(name) == "main" else (name,):
            known[each] = Workload(each, [int(extent) for extent in shape], float(work))

    chosen = set()
    for word in wanted:
        matches = [each for each in known.values() if word in (each.name, each.name.split("_")[0], each.group)]
        if not matches:
            names = [each.name for each in known.values() if each.group == group_of(word)]
            sys.exit(f"kiln: there is no workload '{word}'; that group has {', '.join(names)}")
        chosen |= {each.name for each in matches}
        chosen |= {each.short_name for each in matches if each.group in ("tenfold", "threads")}
    in_order = sorted(known.values(), key=lambda each: GROUPS.index(each.group))
    return {each.name: each for each in in_order if each.name in chosen}


def enter(folder: Path, program: Program, results: Results) -> None:
    """Adds an entry for each variant that the program has of each workload."""
    lines, notes = execute(folder, program.name, LIST="1")
    if version := dict(notes).get("version"):
        results.versions[program.peer] = version
    for name, label, *_ in lines:
        for each in (name, f"threads/{name}") if program.peer == "kiln" else (name,):
            if each in results.workloads and group_of(each) in program.groups:
                results.workloads[each].entries.append(Entry(program.name, label))


def time_once(folder: Path, workload: Workload, seconds: float, turn: int) -> None:
    """Runs each program on the workload. `turn` rotates their order."""
    rival = workload.rival()
    cutoff = OUT_OF_THE_RACE * rival.time if rival else 0
    if workload.group == "tenfold" and turn > 0:
        cutoff = 0  # the loops are slow there, and mainly give the checksum
    racing = [entry for entry in workload.entries if entry.column in ("kiln", "limit") or entry.time <= cutoff]
    variables = {
        "ONLY": workload.name.removeprefix("threads/"),
        "SKIP": ",".join(entry.label for entry in workload.entries if entry not in racing),
        "SECONDS_EACH": str(seconds),
    }
    if workload.group == "threads":
        variables["THREADS"] = "2"

    entries = {entry.label: entry for entry in racing}
    programs = list(dict.fromkeys(entry.program for entry in racing))
    for program in programs[turn % len(programs) :] + programs[: turn % len(programs)]:
        lines, notes = execute(folder, program, int(variables.get("THREADS", "1")), **variables)
        for _, label, microseconds, checksum in lines:
            entry = entries.pop(label)
            entry.microseconds.append(float(microseconds))
            entry.checksums.append(float(checksum))
        for key, value in notes:
            if key == "workspace":
                workload.workspace_bytes = max(workload.workspace_bytes, int(value))
            elif key != "version":
                workload.notes[f"{program} {key}"] = value
    if entries:
        sys.exit(f"kiln: {workload.name} has no result from {', '.join(entries)}")


def measure(folder: Path, results: Results, rounds: int, seconds: float) -> None:
    steps = [
        (turn, workload)
        for turn in range(rounds)
        for workload in results.workloads.values()
        if workload.group == "main" or turn % 2 == 0
    ]
    started = time.monotonic()
    for done, (turn, workload) in enumerate(steps, 1):
        time_once(folder, workload, seconds, turn)
        rival = workload.rival()
        standing = f", {workload.ratio():.2f}x {rival.label}" if rival else ""
        say(
            f"[{done}/{len(steps)}, {time.monotonic() - started:.0f} s] round {turn + 1}, {workload.name}: "
            f"{workload.time('kiln'):.6g} us{standing}"
        )
