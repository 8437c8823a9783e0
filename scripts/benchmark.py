"""Measures delcheck beside its peers in one run, and prints the ratios.

Run it with a Python that has ai-edge-litert, on an idle machine, after scripts/test.sh has built
everything. docs/performance.md says what each figure means.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parent.parent
BASELINES = ROOT / "tests" / "baselines"
TRIES = 3  # Each side's best time counts.


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load(folder: Path, resolver: Any) -> Any:
    interpreter = Interpreter(
        str(folder / "model.tflite"), experimental_op_resolver_type=resolver, num_threads=1
    )
    interpreter.allocate_tensors()
    return interpreter


def read_inputs(folder: Path) -> list[Any]:
    count = len(list(folder.glob("input_*.npy")))
    return [numpy.load(folder / f"input_{i}.npy") for i in range(count)]


def run(interpreter: Any, inputs: list[Any]) -> list[Any]:
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(detail["index"]) for detail in interpreter.get_output_details()]


def compare_in_python(folder: Path) -> bool:
    """What a delegate's author writes without delcheck."""
    try:
        plain = load(folder, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
        delegated = load(folder, OpResolverType.BUILTIN)
        sets = map(read_inputs, [folder, *folder.glob("set_*")])
        return all(
            numpy.allclose(expected, actual, rtol=1e-4, atol=1e-4)
            for inputs in sets
            for expected, actual in zip(run(plain, inputs), run(delegated, inputs), strict=True)
        )
    except (RuntimeError, ValueError):
        return False


def survivable(cases: Path) -> list[Path]:
    """The loop has no isolation, so it must be spared the cases that crash the real runtime."""
    crashing = [
        line.split()[1]
        for name in ("litert-optimized.txt", "litert-xnnpack.txt")
        for line in (BASELINES / name).read_text().splitlines()
        if line.startswith("process.crash")
    ] + ["*tier=extreme*"]
    ids = {
        folder: json.loads((folder / "case.json").read_text())["id"] for folder in cases.iterdir()
    }
    return [
        folder
        for folder, case in ids.items()
        if not any(fnmatchcase(case, pattern) for pattern in crashing)
    ]


def cases_per_second(delcheck: str, xnnpack: str, cores: list[int], out: Path) -> float:
    command = [delcheck, "run", xnnpack, "--suite", "numeric", "--out", str(out)]
    command += ["--baseline", str(BASELINES / "xnnpack-2.19.txt")]
    os.sched_setaffinity(0, cores)
    taken = seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=False))
    return int(json.loads((out / "report.json").read_text())["summary"]["cases"]) / taken


def benchmark_suite(build: Path, xnnpack: str) -> None:
    delcheck = str(build / "bin" / "delcheck")
    cores = sorted(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch:
        cases, out = Path(scratch, "cases"), Path(scratch, "out")
        subprocess.run([delcheck, "export", "--suite", "numeric", "--out", cases], check=True)
        folders = survivable(cases)
        one = cases_per_second(delcheck, xnnpack, cores[:1], out)
        loop = len(folders) / seconds(lambda: list(map(compare_in_python, folders)))
        two = cases_per_second(delcheck, xnnpack, cores[:2], out)
    print(f"Python loop, one core: {loop:6.0f} cases/s")
    print(f"delcheck, one core:    {one:6.0f} cases/s, {one / loop:.2f} times the loop")
    print(f"delcheck, two cores:   {two:6.0f} cases/s, {two / one:.2f} times one core")


def litert_seconds(folder: Path) -> float:
    interpreter = load(folder, OpResolverType.BUILTIN_REF)
    run(interpreter, read_inputs(folder))
    return min(seconds(interpreter.invoke) for _ in range(TRIES))


def our_seconds(build: Path, models: Path) -> dict[Path, dict[str, float]]:
    """For each model, the best time of each kind of run that did not fail."""
    command: list[str | Path] = [build / "benchmarks" / "models_benchmark"]
    command += ["--benchmark_format=json", "--benchmark_min_time=0.001"]
    command += [f"--benchmark_repetitions={TRIES}"]
    command += [path.parent for path in models.glob("*/model.tflite")]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    best: dict[Path, dict[str, float]] = {}
    for result in json.loads(output)["benchmarks"]:
        if result["run_type"] == "iteration" and not result.get("error_occurred"):
            kind, folder = result["name"].split("/", 1)
            times = best.setdefault(Path(folder), {})
            times[kind] = min(times.get(kind, math.inf), result["real_time"] / 1000)
    return best


def benchmark_kernels(build: Path, models: Path) -> None:
    kinds = ("values", "bounds")
    ours = {
        folder: times
        for folder, times in our_seconds(build, models).items()
        if len(times) == len(kinds)
    }
    peer = sum(map(litert_seconds, ours))
    print(f"LiteRT's reference kernels: {peer:.2f} s for {len(ours)} models")
    for kind in kinds:
        total = sum(times[kind] for times in ours.values())
        print(f"ours, {kind}:               {total:.2f} s, {total / peer:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--xnnpack", help="a library that exports Google's XNNPACK delegate")
    parser.add_argument("--models", type=Path, help="folders of model.tflite and input_0.npy, ...")
    arguments = parser.parse_args()
    if not arguments.xnnpack and not arguments.models:
        parser.error("give --xnnpack, --models or both")
    if arguments.models:
        benchmark_kernels(arguments.build, arguments.models)
    if arguments.xnnpack:
        benchmark_suite(arguments.build, arguments.xnnpack)


if __name__ == "__main__":
    main()
