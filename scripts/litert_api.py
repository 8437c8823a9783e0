"""LiteRT 2's compiled-model interface, through the C functions of the package's libLiteRt.so.

The package's Python classes lack int16 buffers and most options, and load only its own accelerator.
"""

import ctypes
import os
import struct
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

Address = ctypes.c_void_p
Index = ctypes.c_size_t

CPU, GPU, NPU = 1, 2, 4
COMPILER_FOLDER, DISPATCH_FOLDER, AUTO_REGISTER, GPU_DEFINITION = 0, 1, 24, 30
HOST_MEMORY = 1
READ, WRITE = 0, 1
MAX_RANK = 8
SIGNATURE = Index(0)  # The default one, for the primary graph.
DTYPES = {
    1: "float32",
    2: "int32",
    3: "uint8",
    4: "int64",
    6: "bool",
    7: "int16",
    9: "int8",
    10: "float16",
    11: "float64",
    13: "uint64",
    16: "uint32",
    17: "uint16",
}

CreateFunction = ctypes.CFUNCTYPE(
    ctypes.c_int, Address, Address, Address, Address, ctypes.POINTER(Address)
)
KEEP_PAYLOAD = ctypes.CFUNCTYPE(None, Address)(lambda payload: None)


class EnvironmentOption(ctypes.Structure):
    _fields_ = (("tag", ctypes.c_int64), ("type", ctypes.c_int64), ("value", Address))


class Layout(ctypes.Structure):
    _fields_ = (
        ("rank", ctypes.c_uint, 7),
        ("dimensions", ctypes.c_int32 * MAX_RANK),
        ("strides", ctypes.c_uint32 * MAX_RANK),
    )


class TensorType(ctypes.Structure):
    _fields_ = (("element", ctypes.c_int), ("layout", Layout))


class Api:
    """Functions go by their names without "LiteRt". A status other than 0 is a RuntimeError."""

    def __init__(self, folder: str) -> None:
        # Global, for an accelerator that imports its functions.
        self.library = ctypes.CDLL(os.path.join(folder, "libLiteRt.so"), ctypes.RTLD_GLOBAL)

    def call(self, name: str, *arguments: Any) -> None:
        status = getattr(self.library, f"LiteRt{name}")(*arguments)
        if status != 0:
            raise RuntimeError(f"LiteRt{name} gave status {status}")

    def get(self, name: str, *arguments: Any, kind: Any = Address) -> Any:
        """For one that writes its result through a last argument."""
        result = kind()
        self.call(name, *arguments, ctypes.byref(result))
        return result

    def destroy(self, kind: str, handle: Address) -> None:
        getattr(self.library, f"LiteRtDestroy{kind}")(handle)

    def items(self, count: str, item: str, owner: Address) -> list[Address]:
        size = self.get(f"GetNum{count}", owner, kind=Index).value
        return [self.get(f"Get{item}", owner, Index(i)) for i in range(size)]

    def environment(self, settings: dict[int, int | bytes | Address]) -> Address:
        """Text must outlive the environment."""
        types = {int: 2, bytes: 8, Address: 9}
        options = (EnvironmentOption * len(settings))()
        for option, (tag, value) in zip(options, settings.items(), strict=True):
            option.tag, option.type = tag, types[type(value)]
            option.value = ctypes.cast(value, Address)  # type: ignore[arg-type]
        environment: Address = self.get("CreateEnvironment", len(options), options)
        return environment

    def registered_create(self, accelerator: Address) -> Callable[..., int]:
        """The runtime has no getter for it, so see where its setter puts one."""
        blank, mark = self.get("CreateAccelerator"), 0x5EED
        self.call("SetDelegateFunction", blank, Address(mark))
        words = ctypes.cast(blank, ctypes.POINTER(Index))
        word = 0
        while words[word] != mark:
            word += 1
        self.destroy("Accelerator", blank)
        return CreateFunction(ctypes.cast(accelerator, ctypes.POINTER(Index))[word])


def plainly_named(content: bytes) -> bytes:
    """The model without signatures, and with a name of its own for each tensor.

    Buffers then go by the graph's order, and nodes can be found again after a plugin's rewrite.
    delcheck writes a name for every tensor, if only an empty one.
    """
    edited = bytearray(content)

    def word(at: int) -> int:
        return int(struct.unpack_from("<I", edited, at)[0])

    def field(table: int, number: int) -> int:
        """0 if it is absent."""
        fields = table - struct.unpack_from("<i", edited, table)[0]
        if 4 + 2 * number >= struct.unpack_from("<H", edited, fields)[0]:
            return 0
        (offset,) = struct.unpack_from("<H", edited, fields + 4 + 2 * number)
        return table + int(offset) if offset else 0

    def tables(at: int) -> list[int]:
        start = at + word(at)
        return [each + word(each) for each in range(start + 4, start + 4 + 4 * word(start), 4)]

    model, subgraphs, signatures, tensors, name = word(0), 2, 7, 0, 3
    if at := field(model, signatures):
        struct.pack_into("<I", edited, at + word(at), 0)
    for subgraph in tables(field(model, subgraphs)):
        taken = {b""}
        for index, tensor in enumerate(tables(field(subgraph, tensors))):
            at = field(tensor, name)
            start = at + word(at)
            text = bytes(edited[start + 4 : start + 4 + word(start)])
            if text in taken:
                text += b"_unnamed_%d" % index
                edited += bytes(-len(edited) % 4)
                struct.pack_into("<I", edited, at, len(edited) - at)
                edited += struct.pack("<I", len(text)) + text + b"\0"
            taken.add(text)
    return bytes(edited)


class CompiledModel:
    """The primary graph of one model. Close it when done."""

    def __init__(self, api: Api, environment: Address, content: bytes) -> None:
        self.api = api
        self.environment = environment
        self.content = content = plainly_named(content)
        self.owned = ExitStack()
        self.buffers = self.owned.enter_context(ExitStack())
        self.model = api.get("CreateModelFromBuffer", environment, content, Index(len(content)))
        self.owned.callback(api.destroy, "Model", self.model)
        self.compiled = Address()
        self.in_host_memory = False  # Or else buffers are of the kind that is asked for.
        self.made: dict[str, list[Any]] = {}
        self.types = {side: self.port_types(side) for side in ("Input", "Output")}

    def subgraphs(self) -> list[Address]:
        return self.api.items("ModelSubgraphs", "ModelSubgraph", self.model)

    def port_types(self, side: str) -> list[TensorType]:
        tensors = self.api.items(f"Subgraph{side}s", f"Subgraph{side}", self.subgraphs()[0])
        types = [self.api.get("GetRankedTensorType", each, kind=TensorType) for each in tensors]
        if any(each.element not in DTYPES for each in types):
            raise ValueError("NumPy lacks the type of an input or an output")
        return types

    def wiring(self, subgraph: Address) -> list[tuple[list[bytes], list[bytes]]]:
        """The names of each node's inputs and outputs."""
        api = self.api

        def names(node: Address, side: str) -> list[bytes]:
            tensors = filter(None, api.items(f"Op{side}s", f"Op{side}", node))
            return [api.get("GetTensorName", each, kind=ctypes.c_char_p).value for each in tensors]

        nodes = api.items("SubgraphOps", "SubgraphOp", subgraph)
        return [(names(node, "Input"), names(node, "Output")) for node in nodes]

    def compile(self, hardware: int, opaque_options: dict[bytes, bytes]) -> None:
        api = self.api
        self.opaque_options = opaque_options  # The runtime points into them.
        options = api.get("CreateOptions")
        self.owned.callback(api.destroy, "Options", options)
        api.call("SetOptionsHardwareAccelerators", options, hardware)
        for identifier, text in opaque_options.items():
            opaque = api.get("CreateOpaqueOptions", identifier, text, KEEP_PAYLOAD)
            api.call("AddOpaqueOptions", options, opaque)
        self.compiled = api.get("CreateCompiledModel", self.environment, self.model, options)
        self.owned.callback(api.destroy, "CompiledModel", self.compiled)

    def resize(self, shapes: list[tuple[int, ...]]) -> None:
        self.drop_buffers()
        for position, shape in enumerate(shapes):
            layout = self.types["Input"][position].layout
            if tuple(layout.dimensions[: layout.rank]) == shape:
                continue
            layout.dimensions[: len(shape)], layout.rank = shape, len(shape)
            arguments = (Index(position), layout.dimensions, Index(len(shape)))
            self.call("CompiledModelResizeInputTensorNonStrict", *arguments)

    def call(self, name: str, *arguments: Any) -> None:
        self.api.call(name, self.compiled, SIGNATURE, *arguments)

    def drop_buffers(self) -> None:
        self.made = {}
        self.buffers.close()

    def allocate(self) -> None:
        if self.made:
            return
        layouts = (Layout * len(self.types["Output"]))()
        self.call("GetCompiledModelOutputTensorLayouts", Index(len(layouts)), layouts, True)
        for tensor_type, layout in zip(self.types["Output"], layouts, strict=True):
            tensor_type.layout = layout
        self.made = {
            side: [self.new_buffer(side, *port) for port in enumerate(types)]
            for side, types in self.types.items()
        }

    def new_buffer(self, side: str, position: int, tensor_type: TensorType) -> Address:
        api = self.api
        name = f"GetCompiledModel{side}BufferRequirements"
        wanted = api.get(name, self.compiled, SIGNATURE, Index(position))
        described = ctypes.byref(tensor_type)
        how: tuple[Any, ...]
        if self.in_host_memory:
            size = api.get("GetTensorBufferRequirementsBufferSize", wanted, kind=Index)
            how = ("CreateManagedTensorBuffer", self.environment, HOST_MEMORY, described, size)
        else:
            how = ("CreateManagedTensorBufferFromRequirements", self.environment, described, wanted)
        buffer: Address = api.get(*how)
        self.buffers.callback(api.destroy, "TensorBuffer", buffer)
        return buffer

    def transfer(self, buffer: Address, data: bytes | None = None) -> bytes:
        """Writes the data, or without any, reads."""
        size = self.api.get("GetTensorBufferPackedSize", buffer, kind=Index).value
        memory = Address()
        mode = READ if data is None else WRITE
        self.api.call("LockTensorBuffer", buffer, ctypes.byref(memory), mode)
        if data is None:
            data = ctypes.string_at(memory, size)
        else:
            ctypes.memmove(memory, data, min(size, len(data)))
        self.api.call("UnlockTensorBuffer", buffer)
        return data

    def run(self, inputs: list[bytes]) -> list[tuple[str, list[int], bytes]]:
        self.allocate()
        for buffer, data in zip(self.made["Input"], inputs, strict=True):
            self.transfer(buffer, data)
        arguments: list[Any] = []
        for buffers in self.made.values():
            arguments += [Index(len(buffers)), (Address * len(buffers))(*buffers)]
        self.call("RunCompiledModel", *arguments)
        return [
            (
                DTYPES[kind.element],
                kind.layout.dimensions[: kind.layout.rank],
                self.transfer(buffer),
            )
            for kind, buffer in zip(self.types["Output"], self.made["Output"], strict=True)
        ]

    def close(self) -> None:
        self.owned.close()
