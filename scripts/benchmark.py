"""Measures delcheck beside its peers in one run, and prints the ratios.

Run it with a Python that has ai-edge-litert, on an idle machine, after scripts/test.sh has built
everything. docs/results.md says what each figure means.
"""

import argparse
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parent.parent
BASELINES = ROOT / "tests" / "baselines"
TRIES = 3  # Each side's best time counts.
FAMILIES = {
    "Convolutions": ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"],
    "Pointwise operators": ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "RELU", "LOGISTIC", "TANH"],
}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load(model: bytes, resolver: Any) -> Any:
    interpreter = Interpreter(
        model_content=model, experimental_op_resolver_type=resolver, num_threads=1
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


@dataclass
class Case:
    model: bytes
    input_sets: list[list[Any]]


def read_case(folder: Path) -> Case:
    sets = [read_inputs(each) for each in [folder, *folder.glob("set_*")]]
    return Case((folder / "model.tflite").read_bytes(), sets)


def compare_in_python(case: Case) -> bool:
    """What a delegate's author writes without delcheck."""
    try:
        plain = load(case.model, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
        delegated = load(case.model, OpResolverType.BUILTIN)
        return all(
            numpy.allclose(expected, actual, rtol=1e-4, atol=1e-4)
            for inputs in case.input_sets
            for expected, actual in zip(run(plain, inputs), run(delegated, inputs), strict=True)
        )
    except (RuntimeError, ValueError):
        return False


def selection(operators: list[str]) -> list[str]:
    """The loop has no isolation, so both sides are spared the cases that crash the real runtime."""
    crashing = [
        line.split()[1]
        for name in ("litert-optimized.txt", "litert-xnnpack.txt")
        for line in (BASELINES / name).read_text().splitlines()
        if line.startswith("process.crash")
    ]
    flags = [f"--filter=numeric/{operator}/*" for operator in operators]
    return flags + [f"--exclude={pattern}" for pattern in [*crashing, "*tier=extreme*"]]


def passed_cases(out: Path) -> list[str]:
    entries = (line.partition(" ") for line in (out / "journal.txt").read_text().splitlines())
    results = (json.loads(rest) for kind, _, rest in entries if kind == "result")
    return [result["case"] for result in results if result["outcome"] == "passed"]


def best_seconds(command: list[str], cores: list[int]) -> float:
    os.sched_setaffinity(0, cores)
    return min(
        seconds(lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=False))
        for _ in range(TRIES)
    )


def benchmark_family(delcheck: str, xnnpack: str, name: str, cores: list[int]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        exported, out = Path(scratch, "cases"), Path(scratch, "out")
        chosen = ["--suite=numeric", *selection(FAMILIES[name])]
        check = [delcheck, "run", xnnpack, f"--baseline={BASELINES / 'xnnpack-2.19.txt'}"]
        check += [f"--out={out}"]
        whole = [best_seconds(check + chosen, cores[:count]) for count in (1, 2)]
        passed = passed_cases(out)
        start_up = [*check, "--suite=numeric", f"--filter={passed[0]}"]
        one, two = (
            len(passed) / (taken - best_seconds(start_up, cores[:count]))
            for count, taken in enumerate(whole, start=1)
        )
        export = [delcheck, "export", *chosen, f"--out={exported}"]
        subprocess.run(export, stdout=subprocess.DEVNULL, check=True)
        folders = {
            json.loads((folder / "case.json").read_text())["id"]: folder
            for folder in exported.iterdir()
        }
        cases = [read_case(folders[case]) for case in passed]
    os.sched_setaffinity(0, cores[:1])
    taken = min(seconds(lambda: list(map(compare_in_python, cases))) for _ in range(TRIES))
    loop = len(cases) / taken
    print(f"{name}, {len(cases)} cases")
    print(f"  Python loop, one core: {loop:6.0f} cases/s")
    print(f"  delcheck, one core:    {one:6.0f} cases/s, {one / loop:.2f} times the loop")
    print(f"  delcheck, two cores:   {two:6.0f} cases/s, {two / one:.2f} times one core")


def benchmark_suite(build: Path, xnnpack: str) -> None:
    cores = sorted(os.sched_getaffinity(0))
    for name in FAMILIES:
        benchmark_family(str(build / "bin" / "delcheck"), xnnpack, name, cores)


def litert_seconds(folder: Path) -> float:
    interpreter = load((folder / "model.tflite").read_bytes(), OpResolverType.BUILTIN_REF)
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
