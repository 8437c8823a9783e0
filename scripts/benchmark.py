"""Measures delcheck beside its peers in one run, and prints the ratios.

Run it with a Python that has ai-edge-litert, on an idle machine, after scripts/test.sh has built
everything. docs/results.md says what each figure means.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy
from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.environment import Environment
from ai_edge_litert.hardware_accelerator import HardwareAccelerator
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from ai_edge_litert.options import Options

ROOT = Path(__file__).resolve().parent.parent
CONVOLUTIONS = ["CONV_2D", "DEPTHWISE_CONV_2D", "TRANSPOSE_CONV"]
POINTWISE = ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "RELU", "LOGISTIC", "TANH"]
TRIES = 5  # Each side's best time counts.


@dataclass
class Family:
    name: str
    operators: list[str]
    filter: str = "*"
    most_cases: int = 100_000
    tries: int = TRIES
    scales: bool = True  # A software GPU takes every core, whatever the number of jobs.


ON_XNNPACK = [Family("Convolutions", CONVOLUTIONS), Family("Pointwise operators", POINTWISE)]
# Python's buffers for the compiled-model interface lack some types.
ON_GPU = [
    Family("On the GPU", CONVOLUTIONS + POINTWISE, "numeric/*/float32/*", 200, 2, scales=False)
]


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


def agrees(case: Case, under_test: Callable[[list[Any]], list[Any]]) -> bool:
    """What a delegate's author writes without delcheck."""
    plain = load(case.model, OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    return all(
        numpy.allclose(expected, actual, rtol=1e-4, atol=1e-4)
        for inputs in case.input_sets
        for expected, actual in zip(run(plain, inputs), under_test(inputs), strict=True)
    )


def try_xnnpack(case: Case) -> bool:
    try:
        return agrees(case, partial(run, load(case.model, OpResolverType.BUILTIN)))
    except (RuntimeError, ValueError):
        return False


def try_gpu(environment: Environment, case: Case) -> bool:
    options = Options(HardwareAccelerator.GPU | HardwareAccelerator.CPU)
    options.gpu_options.enforce_f32 = True
    with CompiledModel.from_buffer(case.model, environment=environment, options=options) as model:
        sources, results = model.create_input_buffers(0), model.create_output_buffers(0)

        def run_compiled(inputs: list[Any]) -> list[Any]:
            for source, value in zip(sources, inputs, strict=True):
                source.write(value)
            model.run_by_index(0, sources, results)
            shapes = (result.get_tensor_details()["shape"] for result in results)
            return [
                result.read(math.prod(shape), numpy.float32).reshape(shape)
                for result, shape in zip(results, shapes, strict=True)
            ]

        return agrees(case, run_compiled)


def check(build: Path, delegate: str, family: Family, cores: list[int]) -> tuple[float, list[str]]:
    """Our best time for the cases that pass, and their ids."""
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory() as out:
        command = [build / "benchmarks" / "check_benchmark", delegate, out, len(cores)]
        command += [family.tries, family.filter, family.most_cases, *family.operators]
        taken, *ids = subprocess.check_output(list(map(str, command)), text=True).splitlines()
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


def benchmark_checking(
    build: Path, delegate: str, families: list[Family], try_case: Callable[[Case], bool]
) -> None:
    cores = sorted(os.sched_getaffinity(0))
    for family in families:
        on_one, ids = check(build, delegate, family, cores[:1])
        cases = export(build, family.operators, ids)
        in_loop = min(seconds(partial(list, map(try_case, cases))) for _ in range(family.tries))
        loop, one = len(cases) / in_loop, len(cases) / on_one
        print(f"{family.name}, {len(cases)} cases")
        print(f"  Python loop, one core: {loop:6.0f} cases/s")
        print(f"  delcheck, one core:    {one:6.0f} cases/s, {one / loop:.2f} times the loop")
        if family.scales:
            two = len(cases) / check(build, delegate, family, cores[:2])[0]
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
    parser.add_argument("--gpu", action="store_true", help="needs a Vulkan driver")
    arguments = parser.parse_args()
    if not arguments.xnnpack and not arguments.models and not arguments.gpu:
        parser.error("give --xnnpack, --models or --gpu")
    if arguments.models:
        benchmark_kernels(arguments.build, arguments.models)
    if arguments.xnnpack:
        benchmark_checking(arguments.build, arguments.xnnpack, ON_XNNPACK, try_xnnpack)
    if arguments.gpu:
        os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        environment = cache(Environment.create)  # Its threads must start on the loop's one core.
        benchmark_checking(
            arguments.build, "litert:gpu", ON_GPU, lambda case: try_gpu(environment(), case)
        )


if __name__ == "__main__":
    main()
