#!/usr/bin/env python3
"""Writes docs/rules.md from what `delcheck explain` says, or checks that it is up to date."""

import argparse
import subprocess
import sys
from itertools import groupby
from pathlib import Path

PAGE = Path(__file__).resolve().parent.parent / "docs" / "rules.md"

INTRODUCTION = """\
# Rules

A rule is an *error* when the real runtime can turn the behaviour into a wrong result, a crash or a
lost delegation, and a *warning* otherwise. Only errors fail a run. A limit that a delegate reports
cleanly, such as declining a node, breaks no rule. Ids are never renamed or reused.

`scripts/write_rules_doc.py build/bin/delcheck` writes this page from the table behind
`delcheck explain`.
"""


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def section(program: str, rule: str) -> str:
    heading, *paragraphs = output_of(program, "explain", rule).strip().split("\n\n")
    severity = heading.removeprefix(rule).strip()
    items = (paragraph.split(": ", 1) for paragraph in paragraphs)
    return f"### `{rule}` {severity}\n\n" + "".join(f"- **{a}:** {b}\n" for a, b in items)


def page(program: str) -> str:
    rules = sorted(line.split()[0] for line in output_of(program, "list", "rules").splitlines())
    parts = [INTRODUCTION]
    for family, members in groupby(rules, key=lambda rule: rule.split(".")[0]):
        parts.append(f"## {family}\n")
        parts.extend(section(program, rule) for rule in members)
    return "\n".join(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the delcheck program")
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    arguments = parser.parse_args()
    text = page(arguments.program)
    if not arguments.check:
        PAGE.write_text(text)
    elif PAGE.read_text() != text:
        sys.exit(f"{PAGE} is out of date; run this script without --check")


if __name__ == "__main__":
    main()
