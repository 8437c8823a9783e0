#!/usr/bin/env python3
"""Measures how many of the fake delegate's faults a plain `delcheck run` catches at each level.

A fault counts only if the run reports it under the rule that names its cause. A level's cases
include those of the levels below, so a fault is not run again once a level has caught it.
"""

import argparse
import fnmatch
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

LEVELS = ["quick", "standard", "deep"]
NEEDED_OPTION = re.compile(r"--option (\S+)")


class MeasurementError(Exception):
    """delcheck could not do its job."""


@dataclass(frozen=True)
class Fault:
    name: str
    rule: str
    cases: str
    options: list[str]


@dataclass(frozen=True)
class Method:
    delcheck: str
    narrow: bool
    jobs: int | None


def run(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode not in (0, 1):
        raise MeasurementError(f"{' '.join(command)}: {result.stderr.strip()}")
    return result.stdout


def list_faults(delcheck: str, patterns: list[str]) -> list[Fault]:
    faults = []
    for line in run([delcheck, "list", "faults"]).splitlines():
        name, rule, cases, description = line.split(maxsplit=3)
        faults.append(Fault(name, rule, cases, NEEDED_OPTION.findall(description)))
    for pattern in patterns:
        if not any(fnmatch.fnmatch(fault.name, pattern) for fault in faults):
            raise MeasurementError(f"no fault matches '{pattern}'; see `delcheck list faults`")
    return [f for f in faults if any(fnmatch.fnmatch(f.name, pattern) for pattern in patterns)]


def narrowing_flags(fault: Fault) -> list[str]:
    suite, subject = fault.cases.split("/")[:2]
    # Naming the operator spares the run from planning the cases of all the others.
    return ["--filter", fault.cases, *(["--op", subject] if suite == "numeric" else [])]


def reported_rules(method: Method, fault: Fault, level: str) -> set[str]:
    with tempfile.TemporaryDirectory() as out:
        command = [method.delcheck, "run", "fake:simple", "--level", level, "--out", out]
        if method.jobs is not None:
            command += ["--jobs", str(method.jobs)]
        if method.narrow:
            command += narrowing_flags(fault)
        for option in [f"fault={fault.name}", *fault.options]:
            command += ["--option", option]
        run(command)
        report = json.loads((Path(out) / "report.json").read_text(encoding="utf-8"))
    return {finding["rule"] for finding in report["findings"]}


def measure(method: Method, faults: list[Fault], levels: list[str]) -> list[Fault]:
    """Prints a line for each run and for each level, and returns the faults that all missed."""
    missed = faults
    for level in levels:
        tried, missed = missed, []
        for fault in tried:
            rules = reported_rules(method, fault, level)
            if fault.rule not in rules:
                missed.append(fault)
            verdict = "caught" if fault.rule in rules else "MISSED"
            others = ", ".join(sorted(rules - {fault.rule}))
            note = f" (other rules: {others})" if others else ""
            print(f"{level:9}{verdict} {fault.name} as {fault.rule}{note}", flush=True)
        caught = len(faults) - len(missed)
        print(f"{level}: {caught} of {len(faults)} faults ({caught / len(faults):.0%})", flush=True)
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("delcheck", help="the program, such as build/bin/delcheck")
    parser.add_argument("--faults", nargs="+", default=["*"], metavar="GLOB", help="all by default")
    parser.add_argument("--levels", nargs="+", default=LEVELS, choices=LEVELS)
    parser.add_argument("--jobs", type=int, help="passed to delcheck")
    parser.add_argument(
        "--narrow", action="store_true", help="run only the cases that concern each fault"
    )
    arguments = parser.parse_args()

    levels = [level for level in LEVELS if level in arguments.levels]
    method = Method(arguments.delcheck, arguments.narrow, arguments.jobs)
    try:
        faults = list_faults(arguments.delcheck, arguments.faults)
        return 1 if measure(method, faults, levels) else 0
    except (MeasurementError, OSError) as error:
        print(f"measure_detection: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
