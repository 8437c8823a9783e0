"""A Python worker's side of the protocol that harness/host/message.h describes."""

import base64
import ctypes
import itertools
import json
import math
import mmap
import os
import struct
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

CHANNEL_DESCRIPTOR = 3
ACTIVITY_DESCRIPTOR = 4
WORKER_PID = os.getpid()
SIGNS_OF_LIFE = itertools.count(1)

Json = dict[str, Any]
Address = ctypes.c_void_p


# From the greeting: what the numbers of steps and types stand for.
STEP_NAMES: list[str] = []
TYPE_NAMES: list[str] = []
STEP_FIELDS = ("slot", "input_set", "interpreter", "layout", "may_fail", "on_other_thread")
RARE_RESULTS = ("failed_callback", "seconds", "memory_bytes")


def give_sign_of_life() -> None:
    """The timeout starts anew. See harness/host/activity.h."""
    os.pwrite(ACTIVITY_DESCRIPTOR, struct.pack("I", next(SIGNS_OF_LIFE) % 2**32), 0)


def receive(channel: BinaryIO) -> tuple[Json, list[bytes]]:
    """A greeting, or a case as case.json has it. Part 1 is the model."""
    head = channel.read(8)
    if not head:
        ctypes.CDLL(None).exit(0)  # Its handlers write a coverage build's counts.
    (count,) = struct.unpack("=Q", head)
    parts = [channel.read(size) for size in struct.unpack(f"={count}Q", channel.read(8 * count))]
    header = json.loads(parts[0]) if parts[0] else {}
    numbers = parts.pop(1)
    if numbers:
        header.update(read_script(iter(memoryview(numbers).cast("q"))))
    else:
        STEP_NAMES[:], TYPE_NAMES[:] = header["step_names"], header["type_names"]
    if "appended" in header:
        parts[1] = with_constants(parts[1], header["appended"])
    return header, parts


def read_script(numbers: Iterator[int]) -> Json:
    def several(read: Callable[[], Any]) -> list[Any]:
        return [read() for _ in range(next(numbers))]

    def step() -> Json:
        name = STEP_NAMES[next(numbers)]
        fields = zip(STEP_FIELDS, numbers, strict=False)
        return {"do": name, **{key: value for key, value in fields if value}}

    def array() -> list[Any]:
        return [TYPE_NAMES[next(numbers)], several(numbers.__next__), next(parts)]

    parts = itertools.count(2)
    return {
        "steps": several(step),
        "focus": several(numbers.__next__),
        "input_sets": several(lambda: several(array)),
    }


def with_constants(flatbuffer: bytes, appended: list[tuple[int, str, int, int]]) -> bytes:
    """A large model's constants are in its file."""
    pieces: list[bytes | memoryview] = [flatbuffer]
    end = len(flatbuffer)
    files: dict[str, memoryview] = {}
    for position, path, offset, size in appended:
        if path not in files:
            with open(path, "rb") as file:
                files[path] = memoryview(mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))
        pieces += [bytes(position - end), files[path][offset : offset + size]]
        end = position + size
    return b"".join(pieces)


def unpack_array(numpy: Any, data: bytes, dtype: str, shape: list[int]) -> Any:
    if dtype != "string":
        return numpy.frombuffer(data, dtype).reshape(shape)
    ends = struct.unpack_from(f"<{math.prod(shape) + 1}i", data, 4)
    return numpy.array([data[a:b] for a, b in itertools.pairwise(ends)], "S").reshape(shape)


def pack_array(array: Any) -> tuple[str, bytes]:
    if array.dtype.kind not in "SO":
        return array.dtype.name, array.tobytes()
    strings = list(array.flat)
    ends = itertools.accumulate(map(len, strings), initial=4 * (len(strings) + 2))
    return "string", struct.pack(f"<{len(strings) + 2}i", len(strings), *ends) + b"".join(strings)


def unescaped(text: str) -> str:
    return os.fsdecode(base64.b64decode(text))


class LibraryInfo(ctypes.Structure):
    """dl_phdr_info."""

    _fields_ = (
        ("base", Address),
        ("name", ctypes.c_char_p),
        ("headers", Address),
        ("header_count", ctypes.c_uint16),
        ("loads", ctypes.c_ulonglong),
    )


class Libraries:
    """Those that this process has loaded."""

    def __init__(self) -> None:
        self.loads = self.loads_now = 0
        self.told: set[bytes] = set()
        self.fresh: list[str] = []
        self.iterate = ctypes.CDLL(None).dl_iterate_phdr
        visitor = ctypes.CFUNCTYPE(
            ctypes.c_int, ctypes.POINTER(LibraryInfo), ctypes.c_size_t, Address
        )
        self.visitor = visitor(lambda info, size, data: self.visit(info.contents))

    def visit(self, info: LibraryInfo) -> bool:
        self.loads_now = info.loads
        if info.name not in self.told:
            self.told.add(info.name)
            self.fresh.append(base64.b64encode(info.name).decode())
        return bool(self.loads_now == self.loads)

    def look(self) -> None:
        self.iterate(self.visitor, None)
        self.loads = self.loads_now

    def take(self) -> list[str]:
        fresh, self.fresh = self.fresh, []
        return fresh


LIBRARIES = Libraries()


def result_numbers(step: Json) -> list[int]:
    claims, outputs = step.get("claims", []), step.get("outputs", [])
    numbers = [step.get(key, 0) for key in ("status", "delegated", "left_on_device")]
    numbers.append(len(claims))
    for slot, subgraph, nodes in claims:
        numbers += [slot, subgraph, len(nodes), *nodes]
    numbers.append(len(outputs))
    for dtype, shape, _ in outputs:
        numbers += [TYPE_NAMES.index(dtype), len(shape), *shape]
    return numbers


def send(channel: BinaryIO, observation: Json, arrays: list[bytes]) -> None:
    """The last entry of each output is its place in `arrays`, from 1."""
    if os.getpid() != WORKER_PID:  # A delegate forked, and its child came back to us.
        os._exit(1)
    steps = observation.get("steps", [])
    numbers = [0, observation.get("flags", 0), len(steps)]  # The parent takes the time.
    for step in steps:
        numbers += result_numbers(step)
    rare = [{key: step[key] for key in RARE_RESULTS if key in step} for step in steps]
    header = {**observation, "steps": rare, "libraries": LIBRARIES.take()}
    parts = [json.dumps(header).encode(), struct.pack(f"={len(numbers)}q", *numbers)]
    parts += [arrays[output[-1] - 1] for step in steps for output in step.get("outputs", [])]
    lengths = struct.pack(f"={1 + len(parts)}Q", len(parts), *map(len, parts))
    channel.write(b"".join([lengths, *parts]))
    channel.flush()


def gap(cause: str, why: str, example: str = "") -> Json:
    why, example = (
        " ".join(text.encode(errors="replace").decode().split()) for text in (why, example)
    )
    return {"gap": {"cause": cause, "why": why, "example": example}}
