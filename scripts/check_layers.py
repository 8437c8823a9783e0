#!/usr/bin/env python3
"""Checks that the sources' folders depend one way.

A folder may include only from itself, from base/ and from those that USES gives it. Below that,
sibling folders may not include each other in a cycle. Tests and benchmarks may include anything.
"""

import argparse
import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

SHIM = ["interpreter_shim"]
CASES = [*SHIM, "graphs", "harness/cases"]
LIBRARIES = [*SHIM, "graphs", "simple_delegate", "fp16_delegate", "harness", "suites"]
USES: dict[str, list[str]] = {
    "base": [],
    "interpreter_shim": [],
    "micro_runner": [],
    "graphs": SHIM,
    "simple_delegate": SHIM,
    "fp16_delegate": [*SHIM, "simple_delegate"],
    "harness": [],  # A new subfolder needs a row of its own.
    "harness/cases": CASES,
    "harness/host": CASES,
    "harness/judge": CASES,
    "harness/reduce": CASES,
    "harness/report": CASES,
    "harness/execute": [*CASES, "harness/host", "micro_runner"],
    "harness/schedule": [*CASES, "harness/judge"],
    "harness/model": [*CASES, "harness/judge", "harness/report"],
    "harness/triage": [*CASES, "harness/judge", "harness/reduce", "harness/report"],
    "suites": CASES,
    "workflows": LIBRARIES,
    "testing": [*LIBRARIES, "workflows"],
    "cli": [*LIBRARIES, "workflows"],
    # The example is written as an outsider would write it.
    "examples": ["interpreter_shim/abi"],
}

# These may not use base/, and get only what is listed of their own.
STANDALONE = {"harness": [], "examples": ["examples"], "micro_runner": ["micro_runner"]}

TOP_FOLDERS = [folder for folder in USES if "/" not in folder]
EXEMPT = re.compile(r"_(test|test_util|benchmark)\.(cc|h)$")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]')


@dataclass(frozen=True)
class Include:
    source: Path
    line: int
    header: Path

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: includes {self.header}"


def includes_in(root: Path, source: Path) -> Iterator[Include]:
    """Yields the includes that name a file of the project, with paths relative to `root`."""
    for number, line in enumerate(source.read_text(encoding="utf-8-sig").splitlines(), start=1):
        match = INCLUDE.match(line)
        if not match:
            continue
        candidates = ((folder / match[1]).resolve() for folder in (source.parent, root))
        header = next((path for path in candidates if path.is_file()), None)
        if header and header.is_relative_to(root):
            yield Include(source.relative_to(root), number, header.relative_to(root))


def project_includes(root: Path) -> Iterator[Include]:
    for folder in TOP_FOLDERS:
        for source in sorted((root / folder).rglob("*")):
            if source.suffix in (".cc", ".h") and not EXEMPT.search(source.name):
                yield from includes_in(root, source)


def layer_violations(includes: list[Include]) -> Iterator[str]:
    for include in includes:
        home = max((row for row in USES if include.source.is_relative_to(row)), key=len)
        allowed = STANDALONE.get(home, [home, "base"]) + USES[home]
        if not any(include.header.is_relative_to(folder) for folder in allowed):
            yield f"{include}, which {home} may not use"


def sibling_folders(include: Include) -> tuple[Path, Path] | None:
    """The two subfolders at which the paths of the source and the header part, if they do."""
    source, header = include.source.parent.parts, include.header.parent.parts
    for depth, (ours, theirs) in enumerate(zip(source, header, strict=False), start=1):
        if ours != theirs:
            return (Path(*source[:depth]), Path(*header[:depth])) if depth > 1 else None
    return None


def cycle_violations(includes: list[Include]) -> Iterator[str]:
    evidence = {edge: include for include in includes if (edge := sibling_folders(include))}
    while True:
        users: dict[Path, list[Path]] = defaultdict(list)
        for user, used in evidence:
            users[used].append(user)
        try:
            graphlib.TopologicalSorter(users).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1]
        steps = "".join(f"\n  {evidence.pop(edge)}" for edge in pairwise(cycle))
        yield f"folders include each other: {' -> '.join(map(str, cycle))}{steps}"


def violations(root: Path) -> list[str]:
    includes = list(project_includes(root.resolve()))
    if not includes:
        return [f"{root}: no sources found"]
    return [*layer_violations(includes), *cycle_violations(includes)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[1])
    found = violations(parser.parse_args().root)
    print("\n".join(found) or "Folders depend one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
