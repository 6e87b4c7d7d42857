"""Runs each cell of the tables in docs/spellings.md, and compares the Eigen and kiln columns with NumPy's.

Usage: spellings.py COMPILER [FLAG...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

import numpy as np

PAGE = Path(__file__).resolve().parents[2] / "docs/spellings.md"
DATA: dict[str, list[Any]] = {
    "x": [[1.5, -2.25, 3.0, 0.5], [-4.0, 2.5, -0.75, 6.0], [7.25, 0.25, -1.5, 2.0]],
    "y": [[2.0, 1.0, -3.0, 4.5], [-1.0, 3.5, 0.5, -2.0], [0.75, -6.0, -2.5, 5.0]],
    "m": [[1.0, 2.0], [-3.0, 0.5], [4.0, -1.5], [2.5, 6.0]],
    "v": [3.0, -1.0, 4.5, 2.0],
    "i": [3, 0, 2, 0, 1],
}

# Each cell prints one line of JSON. Eigen has only matrices, so its results are flat lists.
PROGRAM = Template(r"""
#include <Eigen/Core>
#include <iostream>
#include <kiln/kiln.hpp>
#include <sstream>

void show(const auto& result) {
    std::ostringstream text;
    text << result;
    for (const char c : text.str()) std::cout << (c == '\n' ? ' ' : c);
    std::cout << '\n';
}

void show_flat(const auto& result) {
    if constexpr (requires { result.rows(); }) {
        const Eigen::ArrayXXd all = result.template cast<double>();
        show(all.format(Eigen::IOFormat(9, 0, ",", ",", "", "", "[", "]")));
    } else {
        show(result);
    }
}

void with_kiln() {
    kiln::tensor_of<float, 2> x$x, y$y, m$m;
    kiln::tensor_of<float, 1> v$v;
    kiln::tensor_of<int, 1> i$i;
    $outside
    using kiln::value;
    constexpr kiln::kernel bodies{[](value x, value y, value m, value v, value i) { return std::tuple{$bodies}; }};
    std::apply([](const auto&... each) { (show(each), ...); }, bodies(x, y, m, v, i));
}

void with_eigen() {
    using namespace Eigen;
    ArrayXXf x$x, y$y, m$m;
    ArrayXf v{$v};
    ArrayXi i{$i};
    $eigen
}

int main() {
    with_kiln();
    with_eigen();
}
""")


class Row(NamedTuple):
    numpy: str
    eigen: str
    kiln: str


def rows_under(heading: str) -> list[Row]:
    section = PAGE.read_text(encoding="utf-8").split(f"\n## {heading}\n")[1].split("\n## ")[0]
    lines = [line for line in section.splitlines() if line.startswith("|")][2:]
    if not lines:
        sys.exit(f"{PAGE} has no rows under '{heading}'")
    return [Row(*(cell.strip(" `") for cell in line.split("|")[1:-1])) for line in lines]


def run(source: str, compiler: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/spellings"
        subprocess.run([*compiler, "-xc++", "-", "-o", program], input=source, text=True, check=True)
        return subprocess.check_output([program], text=True).splitlines()


def main() -> None:
    outside, bodies = rows_under("Outside a kernel"), rows_under("In a body")
    rows = outside + bodies
    source = PROGRAM.substitute(
        {name: str(data).replace("[", "{").replace("]", "}") for name, data in DATA.items()},
        outside="\n".join(f"show({row.kiln});" for row in outside),
        bodies=",\n".join(row.kiln for row in bodies),
        eigen="\n".join(f"show_flat({row.eigen});" for row in rows if row.eigen),
    )
    lines = run(source, sys.argv[1:])

    names = {name: np.array(data, np.int32 if name == "i" else np.float32) for name, data in DATA.items()}
    expected = {row: np.array(eval(row.numpy, {"np": np, **names})) for row in rows}
    cells = [(row.kiln, expected[row], False) for row in rows]
    cells += [(row.eigen, expected[row].ravel(), True) for row in rows if row.eigen]
    faults = [] if len(lines) == len(cells) else [f"{len(cells)} cells printed {len(lines)} lines"]
    for (spelling, wanted, is_flat), line in zip(cells, lines):
        got = np.array(json.loads(line), ndmin=int(is_flat))
        if got.shape != wanted.shape or not np.allclose(got, wanted, rtol=1e-5, atol=1e-6):
            faults.append(f"{spelling} gives {got.tolist()}, not {wanted.tolist()}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(cells)} cells agree with NumPy")


if __name__ == "__main__":
    main()
