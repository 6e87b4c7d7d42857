#!/usr/bin/env python3
"""Fails if a snippet in the docs differs from the program that it quotes, or if a block of C++ quotes none.

A source file marks one with `// [name]` and `// [/name]`. A page quotes it in a fence that follows the line
`<!-- snippet: path/to/file.cpp name -->`.
"""

import argparse
import re
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
QUOTATION = re.compile(r"(<!-- snippet: (\S+) (\S+) -->\n```\w*\n)(.*?)(?=^```)", re.DOTALL | re.MULTILINE)
CPP_FENCE = re.compile(r"^[ >]*(```+|~~~+) *(c|cc|cpp|cxx|c\+\+|h|hpp)(?!\S)", re.IGNORECASE)
MARKER = re.compile(r"\s*// \[/?[\w-]+\]\s*")


def all_pages() -> list[Path]:
    return sorted(page for pattern in ("*.md", "bench/*.md", "docs/**/*.md") for page in ROOT.glob(pattern))


def snippet(source: str, name: str) -> str:
    """The marked lines, dedented, without the markers of other snippets."""
    lines = (ROOT / source).read_text(encoding="utf-8").splitlines()
    stripped = [line.strip() for line in lines]
    for marker in (f"// [{name}]", f"// [/{name}]"):
        if stripped.count(marker) != 1:
            raise ValueError(f"{source} must have exactly one line '{marker}'")
    marked = lines[stripped.index(f"// [{name}]") : stripped.index(f"// [/{name}]")]
    return textwrap.dedent("\n".join(line for line in marked if not MARKER.fullmatch(line))).strip("\n") + "\n"


def check(page: Path, *, fix: bool) -> list[str]:
    """The faults of one page."""
    text = page.read_text(encoding="utf-8")
    quotations = QUOTATION.findall(text)
    if len(quotations) != len(re.findall(r"^\s*<!-- snippet", text, re.MULTILINE)):
        return ["a snippet comment is malformed, or has no fence on the next line"]
    lines = ["", *text.splitlines()]
    unmarked = [i for i, line in enumerate(lines) if CPP_FENCE.match(line) and "<!-- snippet" not in lines[i - 1]]
    if unmarked:
        return [f"line {i}: a block of C++ has no snippet comment, so no test compiles it" for i in unmarked]
    try:
        stale = [f"{source} {name}" for _, source, name, quoted in quotations if quoted != snippet(source, name)]
    except (OSError, ValueError) as error:
        return [str(error)]
    if stale and fix:
        page.write_text(QUOTATION.sub(lambda match: match[1] + snippet(match[2], match[3]), text), encoding="utf-8")
        return []
    return [f"differs from {each}; run tests/repository/snippets.py --fix" for each in stale]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="rewrite the quotations from their sources")
    parser.add_argument("pages", nargs="*", type=Path, help="by default, every page")
    args = parser.parse_args()
    pages = args.pages or all_pages()
    if faults := [f"{page}: {fault}" for page in pages for fault in check(page, fix=args.fix)]:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
