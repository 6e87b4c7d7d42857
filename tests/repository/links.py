#!/usr/bin/env python3
"""Fails if a page links to a file or heading that does not exist, or if the README does not link to a page."""

import re
import sys
from pathlib import Path

from snippets import ROOT, all_pages


def prose(page: Path) -> str:
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """Each file of this repository that the page links to, with the anchor, which may be empty."""
    found = re.findall(r"\]\(([^):#]*)(?:#([^)]*))?\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def main() -> None:
    faults = [
        f"{page}: a link to {target}#{anchor} leads nowhere"
        for page in all_pages()
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    listed = {target for target, _ in links(ROOT / "README.md")}
    faults += [f"README.md does not link to {page}" for page in ROOT.glob("docs/*.md") if page not in listed]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
