"""Runs a model on LiteRT's reference kernels and saves every tensor of its primary graph.

Usage: dump_tensors.py MODEL_FOLDER OUT_FOLDER

Reads model.tflite and input_0.npy, ... Writes INDEX.npy for each tensor that holds
numbers.
"""

import sys
from pathlib import Path

import numpy
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def main(model_folder: Path, out_folder: Path) -> None:
    interpreter = Interpreter(
        model_path=str(model_folder / "model.tflite"),
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        experimental_preserve_all_tensors=True,
    )
    interpreter.allocate_tensors()
    for position, details in enumerate(interpreter.get_input_details()):
        interpreter.set_tensor(details["index"], numpy.load(model_folder / f"input_{position}.npy"))
    interpreter.invoke()

    for details in interpreter.get_tensor_details():
        if not numpy.issubdtype(details["dtype"], numpy.number) and details["dtype"] != numpy.bool_:
            continue
        try:
            tensor = interpreter.get_tensor(details["index"])
        except ValueError:  # It has no memory, as a scratch tensor that went unused.
            continue
        numpy.save(out_folder / f"{details['index']}.npy", tensor)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
