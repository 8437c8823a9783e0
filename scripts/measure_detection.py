#!/usr/bin/env python3
"""Measures how many of the fake delegate's faults a plain `delcheck run` catches at each level.

A fault counts only if the run reports it under the rule that names its cause. A level's cases
include those of the levels below, so a fault is not run again once a level has caught it.
"""

import argparse
import fnmatch
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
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
    flags: list[str]
    at_once: int


@dataclass(frozen=True)
class Outcome:
    rules: set[str]
    seconds: float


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


def check(method: Method, level: str, fault: Fault) -> Outcome:
    with tempfile.TemporaryDirectory() as out:
        command = [method.delcheck, "run", "fake:simple", "--level", level, "--out", out]
        command += method.flags
        if method.narrow:
            command += narrowing_flags(fault)
        for option in [f"fault={fault.name}", *fault.options]:
            command += ["--option", option]
        run(command)
        report = json.loads((Path(out) / "report.json").read_text(encoding="utf-8"))
    rules = {finding["rule"] for finding in report["findings"]}
    return Outcome(rules, report["summary"]["seconds"])


def describe(fault: Fault, outcome: Outcome) -> str:
    verdict = "caught" if fault.rule in outcome.rules else "MISSED"
    others = ", ".join(sorted(outcome.rules - {fault.rule}))
    note = f" (other rules: {others})" if others else ""
    return f"{verdict} {fault.name} as {fault.rule} in {outcome.seconds:.1f} s{note}"


def measure(method: Method, faults: list[Fault], levels: list[str]) -> list[Fault]:
    """Prints a line for each run and for each level, and returns the faults that all missed."""
    missed = faults
    for level in levels:
        tried, missed = missed, []
        with ThreadPoolExecutor(method.at_once) as pool:
            outcomes = pool.map(partial(check, method, level), tried)
            for fault, outcome in zip(tried, outcomes, strict=True):
                if fault.rule not in outcome.rules:
                    missed.append(fault)
                print(f"{level:9}{describe(fault, outcome)}", flush=True)
        caught = len(faults) - len(missed)
        print(f"{level}: {caught} of {len(faults)} faults ({caught / len(faults):.0%})", flush=True)
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("delcheck", help="the program, such as build/bin/delcheck")
    parser.add_argument("--faults", nargs="+", default=["*"], metavar="GLOB", help="all by default")
    parser.add_argument("--levels", nargs="+", default=LEVELS, choices=LEVELS)
    parser.add_argument("--flags", type=shlex.split, default=[], help="more flags for delcheck")
    parser.add_argument(
        "--at-once", type=int, default=1, metavar="N", help="runs at a time, for a fake that waits"
    )
    parser.add_argument(
        "--narrow", action="store_true", help="run only the cases that concern each fault"
    )
    arguments = parser.parse_args()

    levels = [level for level in LEVELS if level in arguments.levels]
    method = Method(arguments.delcheck, arguments.narrow, arguments.flags, arguments.at_once)
    try:
        faults = list_faults(arguments.delcheck, arguments.faults)
        return 1 if measure(method, faults, levels) else 0
    except (MeasurementError, OSError) as error:
        print(f"measure_detection: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
