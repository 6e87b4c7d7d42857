"""One run of the benchmark, from building to the report."""

import dataclasses
import json
import os
import subprocess
import sys
from pathlib import Path

from . import pipelines, plot, rounds, tables
from .options import Options, parse
from .programs import CXX, PROGRAMS, REFERENCE, Builder, Program, say
from .results import Results


def first_line(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.partition("\n")[0]


def describe_machine(programs: list[Program], options: Options) -> dict[str, str]:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    cpu = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    vectors = [name for name in ("avx2", "avx512f") if name in cpu.get("flags", "").split()]
    compilers = dict.fromkeys(program.compiler for program in programs if program.peer != "kiln")
    return {
        "CPU": cpu.get("model name", os.uname().machine),
        "Vectors": ", ".join(vectors) or "the baseline's",
        "kiln's compiler": f"{first_line(CXX, '--version')}, at `-O2 {options.instructions.flag}`",
        "The peers' compilers": " and ".join(first_line(each, "--version") for each in compilers)
        + f", at `-O3 {options.instructions.flag}`",
        "Rounds": f"{options.rounds}, of {options.seconds} s for each timing",
    }


def as_json(results: Results, disagreements: list[str]) -> str:
    content = dataclasses.asdict(results)
    for name, workload in results.workloads.items():
        if rival := workload.rival():
            content["workloads"][name].update(fastest_peer=rival.label, ratio=workload.ratio())
    return json.dumps({**content, "disagreements": disagreements}, indent=1) + "\n"


def main() -> None:
    options = parse()
    options.instructions.impose()
    builder = Builder(Path(os.environ["KILN_BUILD_DIR"]), options.instructions)
    folder = builder.folder
    out = options.out or folder / "results"
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        sys.exit(f"kiln: cannot make {out}: {error.strerror}")

    builder.build([REFERENCE])
    workloads = rounds.choose(folder, REFERENCE, options.workloads)
    if len(rounds.CORES) < 2 and any(each.group == "threads" for each in workloads.values()):
        builder.skip("two threads", "there is one core")
        workloads = {name: each for name, each in workloads.items() if each.group != "threads"}
    groups = {each.group for each in workloads.values()}
    wanted = [each for each in PROGRAMS if groups & set(each.groups) and (not each.needs or each.peer in options.peers)]
    programs = builder.build(wanted)
    if any(each.peer == "halide" for each in programs):
        pipelines.generate(builder, set(workloads))
    if options.build_only:
        return

    results = Results(describe_machine(programs, options), workloads, builder.skipped)
    for program in programs:
        rounds.enter(folder, program, results)
    rounds.measure(folder, results, options.rounds, options.seconds)

    disagreements = results.disagreements(REFERENCE.name)
    (out / "results.json").write_text(as_json(results, disagreements), encoding="utf-8")
    for earlier in ("results.md", "results.svg"):
        (out / earlier).unlink(missing_ok=True)
    if disagreements:
        sys.exit("\n".join(["kiln: the results disagree, so there is no table", *disagreements]))

    report = tables.markdown(results)
    print(report)
    (out / "results.md").write_text(report, encoding="utf-8")
    plot.draw(results.group("main") or list(workloads.values()), results.machine["CPU"], out / "results.svg")
    say(f"all results agree; wrote results.json, results.md and results.svg in {out}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
