"""Asks the real thing about many models. survey_test.cc asks the shim the same.

Usage: survey_litert.py views PLUGIN MODELS ANSWERS
       survey_litert.py versions TENSORFLOW_LIBRARY MODELS ANSWERS

MODELS and ANSWERS are series of records, each after its length in four bytes. An answer is what the
surveying plugin saw, or the model with the operator versions that TensorFlow's converter writes.
"""

import ctypes
import importlib
import struct
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

REFUSALS = (RuntimeError, ValueError)
LENGTH = struct.Struct("<I")


def records(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while header := file.read(LENGTH.size):
            yield file.read(LENGTH.unpack(header)[0])


def viewer(plugin: str) -> Callable[[bytes], bytes]:
    # Not at the top: it loads the system's C++ library, which may be too old for TensorFlow's.
    litert = importlib.import_module("ai_edge_litert.interpreter")
    resolver = litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    take_trace = ctypes.CDLL(plugin).delcheck_take_trace
    take_trace.restype = ctypes.c_char_p
    static, dynamic = (litert.load_delegate(plugin, {"flags": flags}) for flags in (0, 1))
    steps = (("dynamic", dynamic), ("static", static), ("allocate", None), ("dynamic", dynamic))

    def view(model: bytes) -> bytes:
        try:
            interpreter = litert.Interpreter(
                model_content=model,
                num_threads=1,
                experimental_op_resolver_type=resolver,
            )
        except REFUSALS:
            return b"refused\n"
        trace = b""
        for name, delegate in steps:
            result = b"ok"
            try:
                if delegate is None:
                    interpreter.allocate_tensors()
                else:
                    pointer = delegate._get_native_delegate_pointer()
                    interpreter._interpreter.ModifyGraphWithDelegate(pointer)
            except REFUSALS:
                result = b"failed"
            trace += b"> %b\n%b%b\n" % (name.encode(), take_trace(), result)
        return trace

    return view


def versioner(library: str) -> Callable[[bytes], bytes]:
    raise_versions = ctypes.CDLL(library)["_ZN6tflite15UpdateOpVersionEPh"]

    def with_versions(model: bytes) -> bytes:
        buffer = ctypes.create_string_buffer(model, len(model))
        raise_versions(buffer)
        return buffer.raw

    return with_versions


def main() -> None:
    question, library, models, answers = sys.argv[1:]
    ask = {"views": viewer, "versions": versioner}[question](library)
    # Unbuffered, so that after a crash the first missing answer names the model.
    with Path(answers).open("wb", buffering=0) as file:
        for model in records(Path(models)):
            answer = ask(model)
            file.write(LENGTH.pack(len(answer)) + answer)


if __name__ == "__main__":
    main()
