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
from functools import partial
from pathlib import Path
from typing import Any

import numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType

ROOT = Path(__file__).resolve().parent.parent
TRIES = 5  # Each side's best time counts.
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


def check(
    build: Path, delegate: str, operators: list[str], cores: list[int]
) -> tuple[float, list[str]]:
    """Our best time for the cases that pass, and their ids."""
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as out:
        command = [str(build / "benchmarks" / "check_benchmark"), delegate, out]
        command += [str(len(cores)), str(TRIES), *operators]
        taken, *ids = subprocess.check_output(command, text=True).splitlines()
    return float(taken), ids


def export(build: Path, operators: list[str], ids: list[str]) -> list[Case]:
    with tempfile.TemporaryDirectory() as out:
        command = [str(build / "bin" / "delcheck"), "export", "--suite=numeric", f"--out={out}"]
        subprocess.check_output(command + [f"--op={operator}" for operator in operators])
        folders = {
            json.loads(path.read_text())["id"]: path.parent
            for path in Path(out).glob("*/case.json")
        }
        return [read_case(folders[case]) for case in ids]


def benchmark_checking(build: Path, delegate: str, compare: Callable[[Case], bool]) -> None:
    cores = sorted(os.sched_getaffinity(0))
    for name, operators in FAMILIES.items():
        on_two, _ = check(build, delegate, operators, cores[:2])
        on_one, ids = check(build, delegate, operators, cores[:1])
        cases = export(build, operators, ids)
        in_loop = min(seconds(partial(list, map(compare, cases))) for _ in range(TRIES))
        loop, one, two = (len(cases) / taken for taken in (in_loop, on_one, on_two))
        print(f"{name}, {len(cases)} cases")
        print(f"  Python loop, one core: {loop:6.0f} cases/s")
        print(f"  delcheck, one core:    {one:6.0f} cases/s, {one / loop:.2f} times the loop")
        print(f"  delcheck, two cores:   {two:6.0f} cases/s, {two / one:.2f} times one core")
    os.sched_setaffinity(0, cores)


def litert_seconds(folder: Path) -> float | None:
    try:
        interpreter = load((folder / "model.tflite").read_bytes(), OpResolverType.BUILTIN_REF)
    except RuntimeError:
        print(f"LiteRT's reference kernels refuse {folder.name}")
        return None
    run(interpreter, read_inputs(folder))
    return min(seconds(interpreter.invoke) for _ in range(TRIES))


def our_seconds(build: Path, models: list[Path]) -> dict[Path, dict[str, float]]:
    """For each model, the best time of each kind of run that did not fail."""
    command: list[str | Path] = [build / "benchmarks" / "models_benchmark"]
    command += ["--benchmark_format=json", "--benchmark_min_time=0.001"]
    command += [f"--benchmark_repetitions={TRIES}"]
    command += [path.parent for folder in models for path in folder.glob("*/model.tflite")]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    best: dict[Path, dict[str, float]] = {}
    for result in json.loads(output)["benchmarks"]:
        if result["run_type"] == "iteration" and not result.get("error_occurred"):
            kind, folder = result["name"].split("/", 1)
            times = best.setdefault(Path(folder), {})
            times[kind] = min(times.get(kind, math.inf), result["real_time"] / 1000)
    return best


def benchmark_kernels(build: Path, models: list[Path]) -> None:
    kinds = ("values", "bounds")
    both = [
        (peer, ours)
        for folder, ours in our_seconds(build, models).items()
        if len(ours) == len(kinds) and (peer := litert_seconds(folder)) is not None
    ]
    theirs = sum(peer for peer, _ in both)
    print(f"LiteRT's reference kernels: {theirs:.2f} s for {len(both)} models")
    for kind in kinds:
        total = sum(ours[kind] for _, ours in both)
        print(f"ours, {kind}:               {total:.2f} s, {total / theirs:.2f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--xnnpack", help="a library that exports Google's XNNPACK delegate")
    parser.add_argument(
        "--models", type=Path, nargs="+", help="folders of NAME/model.tflite and input_0.npy, ..."
    )
    arguments = parser.parse_args()
    if not arguments.xnnpack and not arguments.models:
        parser.error("give --xnnpack, --models or both")
    if arguments.models:
        benchmark_kernels(arguments.build, arguments.models)
    if arguments.xnnpack:
        benchmark_checking(arguments.build, arguments.xnnpack, compare_in_python)


if __name__ == "__main__":
    main()
