"""Plays scenarios in the real runtime, and writes down what the tracing plugin sees.

Usage: trace_litert.py PLUGIN SCENARIOS.json

Each scenario names its model and the file for its trace. fidelity_test.cc plays the same steps on
the shim.
"""

import ctypes
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from ai_edge_litert import interpreter as litert  # type: ignore[import-untyped,unused-ignore]

REFUSALS = (RuntimeError, ValueError)


def feed(interpreter: Any, value: int) -> bool:
    """Fills every input, and says whether all of them had memory."""
    for position, details in enumerate(interpreter.get_input_details()):
        fills = {np.float32: value + position, np.bool_: value % 2, np.int32: 0}
        data = np.full(details["shape"], fills[details["dtype"]], details["dtype"])
        try:
            interpreter.set_tensor(details["index"], data)
        except REFUSALS:
            return False
    return True


def invoke(interpreter: Any, value: int) -> str:
    """Returns a line for each output, unless the run had no inputs to work on."""
    fed = feed(interpreter, value)
    interpreter.invoke()
    lines = ""
    for details in interpreter.get_output_details() if fed else []:
        output = interpreter.get_tensor(details["index"])
        shape = "x".join(map(str, output.shape))
        lines += f"output {shape} {' '.join(str(int(x)) for x in output.flat)}\n"
    return lines


def take_step(interpreter: Any, delegates: list[Any], step: dict[str, Any]) -> str:
    if step["action"] == "apply":
        # The public way, through the constructor, cannot go on after a failure.
        delegate = delegates[step["target"]]._get_native_delegate_pointer()
        interpreter._interpreter.ModifyGraphWithDelegate(delegate)
    elif step["action"] == "allocate":
        interpreter.allocate_tensors()
    elif step["action"] == "resize":
        interpreter.resize_tensor_input(step["target"], step["shape"])
    else:
        return invoke(interpreter, step["value"])
    return ""


def play(plugin: str, scenario: dict[str, Any]) -> str:
    take_trace = ctypes.CDLL(plugin).delcheck_take_trace
    take_trace.restype = ctypes.c_char_p
    delegates = [litert.load_delegate(plugin, options) for options in scenario["delegates"]]
    interpreter = litert.Interpreter(
        model_path=scenario["model"],
        num_threads=1,
        experimental_op_resolver_type=litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        experimental_disable_delegate_clustering=scenario["disable_clustering"],
        experimental_preserve_all_tensors=scenario["preserve_all_tensors"],
    )
    trace = ""
    for step in scenario["steps"]:
        try:
            result = take_step(interpreter, delegates, step) + "ok"
        except REFUSALS:
            result = "failed"
        trace += f"> {step['action']}\n{take_trace().decode()}{result}\n"
    del interpreter
    return f"{trace}> destroy\n{take_trace().decode()}"


def main() -> None:
    plugin, scenarios = sys.argv[1:]
    for scenario in json.loads(Path(scenarios).read_text()):
        Path(scenario["trace"]).write_text(play(plugin, scenario))


if __name__ == "__main__":
    main()
