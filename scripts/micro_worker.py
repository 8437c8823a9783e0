"""The runner behind `micro:python`: the tflite-micro package, on standard input and output.

micro_runner/protocol.h describes the protocol. The script is built into delcheck. Its argument is
the size of the arena.
"""

import enum
import os
import struct
import sys
import zlib
from collections.abc import Iterator
from typing import Any

VERSION = 1
MARKER, ESCAPE = b"\xc0", b"\xc1"
ESCAPES = [(bytes([byte]), ESCAPE + bytes([byte ^ 0x20])) for byte in b"\xc1\xc0\n\r\x11\x13"]
HEADER = struct.Struct("<BBHI")
WORD = 4
ROOM_FOR_MODEL = 2**31 - 1
# From this size on malloc maps a block by itself, away from what Python keeps on the heap.
LEAST_ARENA = 128 << 10


class Kind(enum.IntEnum):
    HELLO = 1
    LOAD = 2
    INVOKE = 3
    UNLOAD = 4
    SIZES = 64
    WORKING = 66
    DONE = 67
    OUTPUTS = 68
    REFUSED = 80
    UNABLE = 81
    INTO_MODEL = 85


def words(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def send(kind: Kind, sequence: int, payload: bytes = b"") -> None:
    frame = HEADER.pack(VERSION, kind, sequence, len(payload))
    frame += words(zlib.crc32(frame)) + payload
    frame += words(zlib.crc32(frame))
    for plain, escaped in ESCAPES:
        frame = frame.replace(plain, escaped)
    sys.stdout.buffer.write(MARKER + frame)
    sys.stdout.buffer.flush()


def requests() -> Iterator[tuple[int, int, bytes]]:
    """delcheck puts a marker after each too, and this line loses nothing."""
    pending: list[bytes] = []
    while chunk := os.read(0, 1 << 16):
        *ends, start = chunk.split(MARKER)
        for end in ends:
            frame, pending = b"".join([*pending, end]), []
            for plain, escaped in reversed(ESCAPES):
                frame = frame.replace(escaped, plain)
            if frame:
                _, kind, sequence, _ = HEADER.unpack_from(frame)
                yield kind, sequence, frame[HEADER.size + WORD : -WORD]
        pending.append(start)


class Runtime:
    """The package's interpreter. It raises RuntimeError where the kernels return an error."""

    def __init__(self, arena: int) -> None:
        import numpy
        from tflite_micro.python.tflite_micro import runtime
        from tflite_micro.tensorflow.lite.micro.python import schema_py_generated

        self.numpy = numpy
        self.api = runtime
        self.schema = schema_py_generated
        self.arena = arena
        self.interpreter: Any = None
        self.model = b""
        self.checksum = zlib.crc32(self.model)

    def load(self, payload: bytes) -> tuple[Kind, bytes]:
        self.unload()
        (arena,) = struct.unpack_from("<I", payload)
        self.model = payload[2 * WORD :]
        self.checksum = zlib.crc32(self.model)
        arena = min(max(arena, LEAST_ARENA), self.arena)
        self.interpreter = self.api.Interpreter.from_bytes(self.model, arena_size=arena)
        return Kind.DONE, b""

    def invoke(self, payload: bytes) -> tuple[Kind, bytes]:
        graph = self.schema.Model.GetRootAs(self.model).Subgraphs(0)
        at = 0
        for index in range(graph.InputsLength()):
            (size,) = struct.unpack_from("<I", payload, at)
            at += WORD + size
            if size > 0:
                details = self.interpreter.get_input_details(index)
                array = self.numpy.frombuffer(payload[at - size : at], details["dtype"])
                self.interpreter.set_input(array.reshape(details["shape"]), index)
        if self.interpreter.invoke() != 0:
            return Kind.REFUSED, b""
        outputs = [self.interpreter.get_output(index) for index in range(graph.OutputsLength())]
        return Kind.OUTPUTS, b"".join(
            words(each.ndim, *each.shape, each.nbytes) + each.tobytes() for each in outputs
        )

    def unload(self) -> tuple[Kind, bytes]:
        self.interpreter = None
        return Kind.DONE, b""

    def answer(self, kind: int, payload: bytes) -> tuple[Kind, bytes]:
        if kind == Kind.HELLO:
            return Kind.SIZES, words(ROOM_FOR_MODEL, self.arena)
        try:
            if kind == Kind.UNLOAD:
                answer = self.unload()
            else:
                answer = self.load(payload) if kind == Kind.LOAD else self.invoke(payload)
        except RuntimeError:
            answer = Kind.REFUSED, b""
        except Exception as error:  # The binding's or ours, and never the kernels'.
            print(repr(error.__cause__ or error), file=sys.stderr, flush=True)
            answer = Kind.UNABLE, b""
        return answer if zlib.crc32(self.model) == self.checksum else (Kind.INTO_MODEL, b"")


def main() -> None:
    try:
        runtime = Runtime(int(sys.argv[1]))
    except ImportError as error:
        sys.exit(f"{error} in {sys.executable}; install tflite-micro, or name another --python")
    for kind, sequence, payload in requests():
        send(Kind.WORKING, sequence)
        answer, payload = runtime.answer(kind, payload)
        send(answer, sequence, payload)


if __name__ == "__main__":
    main()
