"""A Python worker's side of the protocol that harness/host/message.h describes."""

import base64
import ctypes
import itertools
import json
import math
import mmap
import os
import struct
from typing import Any, BinaryIO

CHANNEL_DESCRIPTOR = 3
WORKER_PID = os.getpid()

Json = dict[str, Any]
Address = ctypes.c_void_p


def receive(channel: BinaryIO) -> tuple[Json, list[bytes]]:
    head = channel.read(8)
    if not head:
        ctypes.CDLL(None).exit(0)  # Its handlers write a coverage build's counts.
    (count,) = struct.unpack("=Q", head)
    parts = [channel.read(size) for size in struct.unpack(f"={count}Q", channel.read(8 * count))]
    header = json.loads(parts[0])
    if "appended" in header:
        parts[1] = with_constants(parts[1], header["appended"])
    return header, parts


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


def send(channel: BinaryIO, header: Json, arrays: list[bytes]) -> None:
    if os.getpid() != WORKER_PID:  # A delegate forked, and its child came back to us.
        os._exit(1)
    parts = [json.dumps({**header, "libraries": LIBRARIES.take()}).encode(), *arrays]
    lengths = struct.pack(f"={1 + len(parts)}Q", len(parts), *map(len, parts))
    channel.write(b"".join([lengths, *parts]))
    channel.flush()


def gap(cause: str, why: str, example: str = "") -> Json:
    why, example = (
        " ".join(text.encode(errors="replace").decode().split()) for text in (why, example)
    )
    return {"gap": {"cause": cause, "why": why, "example": example}}
