"""Shows a delegate's defect in the real runtime. It needs only NumPy and ai-edge-litert.

    python reproduce.py [DELEGATE] [--option KEY=VALUE]...

It exits with 1 while the defect shows, with 0 once it is fixed, and with 2 if it cannot tell.

It plays the steps of case.json on model.tflite and input_N.npy, from its own folder. Each file in
legal/ stacks three arrays: an output's exact values, and the lowest and the highest that legal
rounding can give. finding.json says what delcheck found, and with which delegate.
"""

import argparse
import base64
import ctypes
import hashlib
import json
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import types
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Verdict = tuple[int, str]

FIXED, SHOWS, CANNOT_TELL = 0, 1, 2
FOLDER = Path(__file__).resolve().parent
START_SECONDS = 120
MASK = "***"
LOADER_PREFIX = "delcheck."  # Such options say how a library is loaded.
BUILT_IN = {
    "litert:reference": "reference-kernels",
    "litert:optimized": "optimized-kernels",
    "litert:xnnpack": "default-delegate",
    "litert:gpu": "accelerator",
    "litert:npu": "npu",
}
MODULES: dict[str, str] = {}  # What drives the runtime. Their text is at the end of this file.


def read_json(name: str) -> Json:
    content: Json = json.loads((FOLDER / name).read_text(encoding="utf-8"))
    return content


def choose_delegate(finding: Json, name: str | None, pairs: list[str]) -> Json:
    """As with `delcheck replay`, a delegate that is named gets only the options that are given."""
    found = finding["delegate"]
    options = dict(found["options"])
    if name is not None:
        is_file = name not in BUILT_IN and name not in finding["bundled"]
        options = {
            key: options[key] for key in options if is_file and key.startswith(LOADER_PREFIX)
        }
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise ValueError("an option is KEY=VALUE")
        options[key] = value
    for key, value in found["options"]:
        if MASK in value and options.get(key) == value:
            raise ValueError(f"a credential was masked; give it again with --option {key}=VALUE")
        if key not in options:
            print(f"Note: it was found with --option {key}={value}, which is not given now.")
    if name is None and not found["name"]:
        raise ValueError("name a delegate: a library's path, or one of " + ", ".join(BUILT_IN))
    library = found["library"] if name is None else finding["bundled"].get(name, name)
    chosen = {"name": name or found["name"], "library": os.path.abspath(library)}
    if LOADER_PREFIX + "settings" in options:
        chosen["settings"] = found["settings"]
    return {**chosen, "options": list(options.items())}


def escaped(spec: Json) -> Json:
    """As the modules take it."""

    def text(value: str) -> str:
        return base64.b64encode(os.fsencode(value)).decode()

    options = [(text(key), text(value)) for key, value in spec["options"]]
    return {
        **spec,
        "name": text(spec["name"]),
        "library": text(spec["library"]),
        "options": options,
    }


def opaque_options(finding: Json, delegate: Json) -> dict[str, str]:
    """An accelerator takes TOML, by identifier."""
    values = {("gpu_options", "precision"): finding["gpu_precision"]}
    for key, value in delegate["options"]:
        identifier, name = key.split("/", 1) if "/" in key else ("gpu_options", key)
        is_toml = value in ("true", "false") or value.startswith(("[", '"'))
        with suppress(ValueError):
            is_toml = is_toml or float(value) is not None
        values[identifier, name] = value if is_toml else json.dumps(value, ensure_ascii=False)
    texts: dict[str, str] = {}
    for (identifier, name), value in values.items():
        texts[identifier] = f"{texts.get(identifier, '')}{name} = {value}\n"
    return texts


def kind_of(delegate: Json) -> str:
    if delegate["name"] in BUILT_IN:
        return BUILT_IN[delegate["name"]]
    import litert_worker

    ctypes.CDLL(None).dlopen(os.fsencode(delegate["library"]), os.RTLD_LAZY)
    library = ctypes.CDLL(delegate["library"])

    def has(*names: str) -> bool:
        return any(litert_worker.exports(library, name) for name in names)

    is_classic = has("tflite_plugin_create_delegate", "TFL_TheStableDelegate")
    is_accelerator = has("LiteRtAcceleratorImpl", "LiteRtRegisterGpuAccelerator")
    return "accelerator" if is_accelerator and not is_classic else "plugin"


def start_runtime(finding: Json, delegate: Json, scratch: str) -> Any:
    for name, source in MODULES.items():
        sys.modules[name] = types.ModuleType(name)
        exec(compile(source, name, "exec"), vars(sys.modules[name]))
    import compiled_model_worker
    import litert_api
    import litert_worker
    from ai_edge_litert import interpreter

    if finding["delegate"]["is_accelerator"]:
        litert_api.Api(os.path.dirname(interpreter.__file__))  # It may import from that library.
    greeting = {
        "delegate": escaped(delegate),
        "case_folder": base64.b64encode(os.fsencode(scratch)),
        "opaque_options": opaque_options(finding, delegate),
        "driver_advice": finding["driver_advice"],
    }
    kind = kind_of(delegate)
    worker = compiled_model_worker if kind in ("accelerator", "npu") else litert_worker
    runtime = worker.Runtime(greeting, kind)
    runtime.try_subject(base64.b64decode(finding["trial_model"]))
    return runtime


def load_case(finding: Json) -> tuple[Json, list[bytes]]:
    """The steps, and the model and the inputs that they refer to by position."""
    import numpy
    import worker_channel

    case = read_json("case.json")
    parts = [b"", (FOLDER / "model.tflite").read_bytes()]
    case["input_sets"] = []
    for number in range(finding["input_sets"]):
        folder = FOLDER / f"set_{number}" if number else FOLDER
        case["input_sets"].append([])
        for position in range(finding["inputs"]):
            array = numpy.load(folder / f"input_{position}.npy")
            dtype, data = worker_channel.pack_array(array)
            case["input_sets"][-1].append((dtype, array.shape, len(parts)))
            parts.append(data)
    neighbours = zip(case.get("neighbours", []), finding["neighbour_libraries"], strict=True)
    case["neighbours"] = [escaped({**spec, "library": library}) for spec, library in neighbours]
    return case, parts


def wrong_output(actual: Any, dtype: str, legal_file: Path) -> str | None:
    import numpy

    legal = numpy.load(legal_file)
    if actual.dtype.name != dtype or actual.shape != legal.shape[1:]:
        return f"is {actual.dtype} {actual.shape}, but should be {dtype} {legal.shape[1:]}"
    exact, lowest, highest = legal.reshape(3, actual.size)
    values = actual.reshape(-1).view("uint8" if dtype == "bool" else dtype).astype("float64")
    takes_nan = numpy.isnan(lowest) | (numpy.isneginf(lowest) & numpy.isposinf(highest))
    right = numpy.where(numpy.isnan(values), takes_nan, (lowest <= values) & (values <= highest))
    if right.all():
        return None
    i = int(right.argmin())
    place = [int(index) for index in numpy.unravel_index(i, actual.shape)]
    return (
        f"is {values[i]:.9g} at {place}, but the exact result is {exact[i]:.9g}, which allows "
        f"{lowest[i]:.9g} to {highest[i]:.9g}; {(~right).sum()} of {right.size} elements are wrong"
    )


def first_wrong_step(finding: Json, case: Json, seen: Json, arrays: list[bytes]) -> str | None:
    import numpy

    earlier: dict[int, list[bytes]] = {}
    for index, (step, result) in enumerate(zip(case["steps"], seen["steps"], strict=False)):
        if "status" in result or "outputs" not in result:
            continue
        contents = [arrays[part - 1] for _, _, part in result["outputs"]]
        legal = finding["legal"][index]
        for position, (dtype, shape, _) in enumerate(result["outputs"] if legal else []):
            actual = numpy.frombuffer(contents[position], dtype).reshape(shape)
            file = FOLDER / "legal" / f"{legal}_output_{position}.npy"
            if wrong := wrong_output(actual, finding["output_types"][position], file):
                return f"in step {index}, output {position} {wrong}"
        is_steady = earlier.setdefault(step.get("input_set", 0), contents) == contents
        if finding["wants_same_results"] and not is_steady:
            return f"step {index} gave other outputs than an earlier run on the same inputs"
    return None


def claimed_nodes(seen: Json) -> set[tuple[int, int]]:
    claims = [claim for result in seen["steps"] for claim in result.get("claims", [])]
    return {(graph, node) for slot, graph, nodes in claims if slot == 0 for node in nodes}


def declines(case: Json, seen: Json) -> bool:
    focus = {(0, node) for node in case.get("focus", [])}
    return not (claimed_nodes(seen) & focus if focus else claimed_nodes(seen))


def is_unchanged(finding: Json, delegate: Json) -> bool:
    """Whether the options and the libraries are those that the defect was found with."""
    from worker_channel import LIBRARIES

    def sha256(path: str) -> str:
        digest = hashlib.sha256()
        with open(path, "rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
        return digest.hexdigest()

    found, options = finding["delegate"], dict(delegate["options"])
    options.update(pair for pair in found["options"] if MASK in pair[1] and pair[0] in options)
    if options != dict(found["options"]):
        return False
    if delegate["name"] in BUILT_IN or not found["sha256"]:
        if delegate["name"] != found["name"]:
            return False
    elif sha256(delegate["library"]) != found["sha256"]:
        return False
    loaded = [os.fsdecode(path) for path in LIBRARIES.told if os.path.isfile(path)]
    known = [(path, finding["sha256"].get(os.path.basename(path))) for path in loaded]
    return all(sha256(path) in hashes for path, hashes in known if hashes)


def judge(finding: Json, delegate: Json, runtime: Any) -> Verdict:
    import litert_worker

    case, parts = load_case(finding)
    seen, arrays = litert_worker.run_case(runtime, case, parts)
    steps = case["steps"][: len(seen["steps"])]
    if litert_worker.failed(case, seen):
        resizes = [step for step in steps if step["do"] == "resize" and "interpreter" not in step]
        afresh = {**case, "steps": [*resizes[-1:], {"do": "apply"}]}
        if resizes and declines(case, litert_worker.run_case(runtime, afresh, parts)[0]):
            return FIXED, "the delegate declines the new shapes, and says so"
        return SHOWS, f"step {len(steps) - 1} ({steps[-1]['do']}) failed: {seen['log'].strip()}"

    if wrong := first_wrong_step(finding, case, seen, arrays):
        has_part = bool(case.get("focus")) or len(claimed_nodes(seen)) >= finding["nodes"]
        if has_part and not declines(case, seen):
            return SHOWS, wrong
        on_cpu = litert_worker.observe(runtime, case, parts, cpu_only=True)
        if first_wrong_step(finding, case, *on_cpu) != wrong:
            return SHOWS, wrong
        if not declines(case, seen):
            return CANNOT_TELL, f"{wrong}, but the runtime's own kernels give the same"
    if finding["why_unseen"] and not (case.get("focus") and declines(case, seen)):
        return CANNOT_TELL, f"nothing shows here, but {finding['why_unseen']}"
    if finding["why_hidden"] and is_unchanged(finding, delegate):
        return CANNOT_TELL, f"nothing shows, yet the delegate is the same: {finding['why_hidden']}"
    if declines(case, seen):
        return (
            FIXED,
            "the delegate declines the nodes, so it computed nothing and the CPU runs them",
        )
    return FIXED, "every step succeeds, and every output is within its legal interval"


def play(finding: Json, delegate: Json, scratch: str, parent: Connection) -> None:
    """In a process of its own, since the delegate may crash or hang."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        runtime = start_runtime(finding, delegate, scratch)
        parent.send(None)
        verdict = judge(finding, delegate, runtime)
    except ImportError as error:
        verdict = CANNOT_TELL, f"{error}; install ai-edge-litert and numpy"
    except Exception as error:  # Whatever it is, the case did not run.
        verdict = CANNOT_TELL, f"it cannot run here: {str(error).strip() or repr(error)}"
    parent.send(verdict)
    os._exit(0)


def supervise(task: Callable[[Connection], None], timeout: float) -> Verdict:
    ours, theirs = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=task, args=(theirs,))
    child.start()
    theirs.close()
    status, when, seconds = CANNOT_TELL, " while the delegate was loaded", float(START_SECONDS)
    try:
        while ours.poll(seconds):
            verdict: Verdict | None = ours.recv()
            if verdict is not None:
                return verdict
            status, when, seconds = SHOWS, "", timeout
        return status, f"it hangs{when}: no answer in {seconds:g} s"
    except EOFError:
        child.join(seconds)
        code = child.exitcode or 0
        how = f"died ({signal.strsignal(-code)})" if code < 0 else f"ended with status {code}"
        return status, f"the process {how}{when}"
    finally:
        child.kill()


def reproduce(arguments: argparse.Namespace) -> Verdict:
    finding = read_json("finding.json")
    if finding["rule"]:
        print(f"delcheck found {finding['rule']}: {finding['message']}".strip(": "))
    if finding["why_not"]:
        return CANNOT_TELL, finding["why_not"]
    delegate = choose_delegate(finding, arguments.delegate, arguments.option)
    sys.stdout.flush()
    with tempfile.TemporaryDirectory() as scratch:
        return supervise(
            lambda parent: play(finding, delegate, scratch, parent),
            arguments.timeout or finding["timeout_seconds"],
        )


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "delegate",
        nargs="?",
        metavar="DELEGATE",
        help=f"a library, or one of {', '.join(BUILT_IN)}; by default the one it was found in",
    )
    parser.add_argument("--option", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="longer is a hang")
    arguments = parser.parse_intermixed_args()
    try:
        status, why = reproduce(arguments)
    except Exception as error:  # Python's own status would say that the defect shows.
        status, why = CANNOT_TELL, str(error) if isinstance(error, ValueError) else repr(error)
    print(f"{('FIXED', 'THE DEFECT SHOWS', 'CANNOT TELL')[status]}: {why}")
    return status


# The rest is the same in every such script: how each step is made of the runtime's calls.
# The build puts them here.

if __name__ == "__main__":
    sys.exit(main())
