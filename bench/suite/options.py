"""The options of bench/run.sh. Run alone, this only checks them."""

import argparse
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from .instructions import AVX2, NATIVE, Instructions
from .programs import GROUPS, OPTIONAL_PEERS


@dataclass
class Options:
    workloads: list[str]
    peers: list[str]
    rounds: int
    seconds: float
    out: Optional[Path]
    build_only: bool
    instructions: Instructions


def group_of(workload: str) -> str:
    if workload in GROUPS:
        return workload
    return workload.split("/")[0] if "/" in workload else "main"


def workload_list(text: str) -> list[str]:
    for name in text.split(","):
        if name not in GROUPS and (group_of(name) not in GROUPS or not re.fullmatch(r"W\d\S*|\w+/\S+", name)):
            raise argparse.ArgumentTypeError(
                f"'{name}' is neither a workload, such as W4 or odd/W4, nor a group: {', '.join(GROUPS)}"
            )
    return text.split(",")


def peer_list(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    for name in names:
        if name not in OPTIONAL_PEERS and name != "loops":
            raise argparse.ArgumentTypeError(f"'{name}' is not one of: {', '.join(OPTIONAL_PEERS)}")
    return names


def parse() -> Options:
    parser = argparse.ArgumentParser(
        prog="bench/run.sh",
        description="Times kiln beside its peers, checks that they agree, and writes JSON, tables and a plot.",
        epilog="KILN_BUILD_DIR names the build folder, and CXX the compiler of kiln's side.",
    )
    parser.add_argument(
        "--workloads",
        type=workload_list,
        default=list(GROUPS),
        metavar="A,B",
        help=f"workloads (W4, W11_transpose, odd/W4) or groups ({', '.join(GROUPS)}); default: all",
    )
    parser.add_argument(
        "--peers",
        type=peer_list,
        default=OPTIONAL_PEERS,
        metavar="A,B",
        help=f"'none', or some of {', '.join(OPTIONAL_PEERS)}; default: all. The plain loops under g++ always run",
    )
    parser.add_argument("--rounds", type=int, default=4, help="for the 18; other groups get half (default: 4)")
    parser.add_argument("--seconds", type=float, default=0.08, help="for each timing in a round (default: 0.08)")
    parser.add_argument("--out", type=Path, metavar="FOLDER", help="default: results/ in the build folder")
    parser.add_argument("--build-only", action="store_true", help="install and build, but time nothing")
    parser.add_argument(
        "--avx2",
        dest="instructions",
        action="store_const",
        const=AVX2,
        default=NATIVE,
        help="as on a processor that has AVX2 but not AVX-512, in avx2/ in the build folder",
    )
    options = Options(**vars(parser.parse_args()))
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not (math.isfinite(options.seconds) and 0 < options.seconds <= 60):
        parser.error("--seconds must be above 0, and at most 60")
    if options.out and options.out.exists() and not options.out.is_dir():
        parser.error(f"--out: {options.out} is not a folder")
    return options


if __name__ == "__main__":
    parse()
