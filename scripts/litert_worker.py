"""The worker behind `--host litert`: runs cases in the real runtime and reports what it saw.

It judges nothing. harness/worker/message.h describes the protocol. The script is built into
delcheck and started with `python -c`, so it must stay in one file.
"""

import ctypes
import json
import os
import struct
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

CHANNEL_DESCRIPTOR = 3
SUBJECT_SLOT = 0
STATUS_ERROR = 1
SETTINGS_OPTION = "delcheck.settings"
EMPTY_SETTINGS = struct.pack("<IHHi", 8, 4, 4, 4)  # A flatbuffer whose root table has no field.

Json = dict[str, Any]


def receive(channel: BinaryIO) -> tuple[Json, list[bytes]]:
    head = channel.read(8)
    if not head:
        os._exit(0)
    (count,) = struct.unpack("=Q", head)
    parts = [channel.read(size) for size in struct.unpack(f"={count}Q", channel.read(8 * count))]
    return json.loads(parts[0]), parts


def send(channel: BinaryIO, header: Json, arrays: list[bytes]) -> None:
    parts = [json.dumps(header).encode(), *arrays]
    lengths = struct.pack(f"={1 + len(parts)}Q", len(parts), *map(len, parts))
    channel.write(b"".join([lengths, *parts]))
    channel.flush()


class StableDelegate:
    """What load_delegate returns, for the kind of library that it cannot load."""

    pointer = 0

    def __init__(self, library: ctypes.CDLL, settings: bytes) -> None:
        address = ctypes.c_size_t
        _, _, _, table = (address * 4).in_dll(library, "TFL_TheStableDelegate")
        create, destroy = (address * 2).from_address(table)
        self.destroy = ctypes.CFUNCTYPE(None, address)(destroy)
        self.settings = ctypes.create_string_buffer(settings)
        root = ctypes.addressof(self.settings) + struct.unpack_from("<I", settings)[0]
        self.pointer = ctypes.CFUNCTYPE(address, address)(create)(root)
        if not self.pointer:
            raise ValueError("creating the delegate failed")

    def __del__(self) -> None:
        if self.pointer:
            self.destroy(self.pointer)

    def _get_native_delegate_pointer(self) -> int:
        return self.pointer


class Runtime:
    """The real runtime, set up for the delegate that the greeting names."""

    def __init__(self, greeting: Json) -> None:
        # Imported here so that a missing package is an answer to the greeting, not a crash.
        import numpy
        from ai_edge_litert import interpreter

        self.numpy = numpy
        self.api = interpreter
        self.subject: Json = greeting["delegate"]
        self.case_folder: str = greeting["case_folder"]
        kinds = interpreter.OpResolverType
        self.cpu_resolver = kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        own = {
            "litert:reference": kinds.BUILTIN_REF,
            "litert:optimized": self.cpu_resolver,
            "litert:xnnpack": kinds.BUILTIN,
        }
        name = self.subject["name"]
        self.is_plugin = not name.startswith("litert:")
        if not self.is_plugin and name not in own:
            raise ValueError(f"the real runtime offers {', '.join(own)}")
        if not self.is_plugin and self.subject["options"]:
            raise ValueError("it takes no options")
        self.resolver = own.get(name, self.cpu_resolver)
        # The runtime's own kernels stand in for a delegate that claims every node.
        self.kernels_are_subject = name in ("litert:reference", "litert:optimized")

    def load(self, spec: Json) -> Any:
        options = {key: value.replace("{tmp}", self.case_folder) for key, value in spec["options"]}
        if "settings" in spec:
            del options[SETTINGS_OPTION]
        if any(key.startswith("delcheck.") for key in options):
            raise ValueError("only the shim can create it in this way")
        folder = os.path.dirname(spec["library"])
        os.environ["TFLITE_STABLE_DELEGATE_LIBRARY_PATH"] = folder
        # ctypes would bind every function at once, and the shim binds each when it is called.
        ctypes.CDLL(None).dlopen(os.fsencode(spec["library"]), os.RTLD_LAZY)
        library = ctypes.CDLL(spec["library"])
        is_stable = hasattr(library, "TFL_TheStableDelegate")
        is_plugin = hasattr(library, "tflite_plugin_create_delegate")
        if "settings" not in spec and (is_plugin or not is_stable):
            return self.api.load_delegate(spec["library"], options)
        if options:
            raise ValueError("a stable delegate takes --stable_delegate_settings_file")
        return StableDelegate(library, bytes(spec.get("settings", EMPTY_SETTINGS)))


class Session:
    """One interpreter, and the steps of a case on it."""

    def __init__(self, runtime: Runtime, case: Json, parts: list[bytes], cpu_only: bool) -> None:
        self.runtime = runtime
        self.case = case
        self.parts = parts
        self.cpu_only = cpu_only
        self.arrays: list[bytes] = []
        self.log = ""
        # Before the interpreter is dropped, nothing may destroy these.
        self.delegates: dict[int, Any] = {}
        self.open()

    def open(self) -> None:
        runtime = self.runtime
        resolver = runtime.cpu_resolver if self.cpu_only else runtime.resolver
        self.owner = runtime.api.Interpreter(
            model_content=self.parts[1], experimental_op_resolver_type=resolver, num_threads=1
        )
        # The public class applies delegates only as it is built; the binding under it does more.
        self.binding = self.owner._interpreter
        self.original_nodes: int = self.binding.NumNodes()
        self.reported_nodes = self.original_nodes

    def close(self) -> None:
        self.owner = self.binding = None
        self.delegates.clear()

    def restart(self, step: Json, result: Json) -> None:
        self.close()
        self.open()

    def inputs(self, step: Json) -> list[tuple[int, Any]]:
        entries = self.case["input_sets"][step.get("input_set", 0)]
        arrays = [
            self.runtime.numpy.frombuffer(self.parts[part], dtype).reshape(shape)
            for dtype, shape, part in entries
        ]
        return list(zip(map(int, self.binding.InputIndices()), arrays))

    def apply(self, step: Json, result: Json) -> None:
        slot = step.get("slot", SUBJECT_SLOT)
        if self.cpu_only:
            return
        if slot == SUBJECT_SLOT and self.runtime.kernels_are_subject:
            result["claims"] = [[slot, 0, list(range(self.original_nodes))]]
        elif slot == SUBJECT_SLOT and not self.runtime.is_plugin:
            self.allocate(step, result)  # Which is when the default delegate is applied.
        else:
            if slot not in self.delegates:
                specs = [self.runtime.subject, *self.case.get("neighbours", [])]
                self.delegates[slot] = self.runtime.load(specs[slot])
            pointer = self.delegates[slot]._get_native_delegate_pointer()
            self.binding.ModifyGraphWithDelegate(pointer)

    def allocate(self, step: Json, result: Json) -> None:
        self.binding.AllocateTensors()

    def resize(self, step: Json, result: Json) -> None:
        for tensor, array in self.inputs(step):
            shape = self.runtime.numpy.array(array.shape, "int32")
            self.binding.ResizeInputTensor(tensor, shape, False)
        self.reported_nodes = self.binding.NumNodes()

    def invoke(self, step: Json, result: Json) -> None:
        for tensor, array in self.inputs(step):
            if array.size > 0:
                self.binding.SetTensor(tensor, array)
        self.binding.Invoke()
        result["outputs"] = []
        for tensor in self.binding.OutputIndices():
            array = self.read(int(tensor))
            self.arrays.append(array.tobytes())
            result["outputs"].append([array.dtype.name, array.shape, len(self.arrays)])

    def read(self, tensor: int) -> Any:
        shape = self.binding.TensorSize(tensor, 0)
        if 0 in shape:  # The binding refuses to read a tensor that has no address.
            return self.runtime.numpy.zeros(shape, self.binding.TensorType(tensor, 0))
        return self.runtime.numpy.asarray(self.binding.GetTensor(tensor, 0))

    def replaced_nodes(self, delegate_node: int) -> list[int]:
        """The binding shows only a partition's boundary, so walk back from outputs to inputs."""
        producers = {
            int(tensor): node
            for node in range(self.original_nodes)
            for tensor in self.binding.NodeOutputs(node)
        }
        for tensor in self.binding.NodeInputs(delegate_node):
            producers.pop(int(tensor), None)
        nodes = set()
        pending = list(self.binding.NodeOutputs(delegate_node))
        while pending:
            node = producers.pop(int(pending.pop()), None)
            if node is not None:
                nodes.add(node)
                pending.extend(self.binding.NodeInputs(node))
        return sorted(nodes)

    def perform(self, step: Json) -> Json:
        actions: dict[str, Callable[[Json, Json], None]] = {
            "apply": self.apply,
            "allocate": self.allocate,
            "resize": self.resize,
            "invoke": self.invoke,
            "restart": self.restart,
        }
        if step.keys() & {"interpreter", "on_other_thread", "may_fail"}:
            raise NotImplementedError("its steps are beyond the Python interface")
        if step["do"] not in actions:
            raise NotImplementedError(f"its Python interface has no '{step['do']}' step")
        result: Json = {}
        try:
            actions[step["do"]](step, result)
        except (RuntimeError, ValueError) as error:
            result["status"] = STATUS_ERROR
            self.log += f"{error}\n"
        count = self.binding.NumNodes()
        for node in range(self.reported_nodes, count):
            claim = [step.get("slot", SUBJECT_SLOT), 0, self.replaced_nodes(node)]
            result.setdefault("claims", []).append(claim)
        self.reported_nodes = count
        result["delegated"] = self.runtime.kernels_are_subject or count > self.original_nodes
        return result

    def declined(self, step: Json, result: Json) -> bool:
        focus = self.case.get("focus")
        if self.cpu_only or not focus or step["do"] != "apply" or "slot" in step:
            return False
        return not any(node in focus for claim in result.get("claims", []) for node in claim[2])

    def run(self) -> list[Json]:
        results = []
        for step in self.case["steps"]:
            results.append(self.perform(step))
            if "status" in results[-1] or self.declined(step, results[-1]):
                break
        return results


def observe(
    runtime: Runtime, case: Json, parts: list[bytes], cpu_only: bool
) -> tuple[Json, list[bytes]]:
    session = Session(runtime, case, parts, cpu_only)
    try:
        return {"steps": session.run(), "log": session.log}, session.arrays
    finally:
        session.close()


def failed(observation: Json) -> bool:
    return any("status" in step for step in observation["steps"])


def run_case(runtime: Runtime, case: Json, parts: list[bytes]) -> tuple[Json, list[bytes]]:
    if "loop_start" in case:
        raise ValueError("leaks are looked for only on the shim")
    observation, arrays = observe(runtime, case, parts, cpu_only=False)
    if not failed(observation):
        return observation, arrays
    last = observation["steps"][-1]
    # The runtime keeps a graph with dynamic tensors from a static delegate. Older versions say so,
    # and in newer ones that is the one way for applying a delegate to fail without a message.
    applied = case["steps"][len(observation["steps"]) - 1]["do"] == "apply"
    log = observation["log"].strip()
    if "only supports static-sized tensors" in log or (runtime.is_plugin and applied and not log):
        del last["status"]
        return observation, arrays
    # The binding does not say whose failure it was, so see whether the CPU alone fails too.
    plain = observation
    if not runtime.kernels_are_subject:
        plain, _ = observe(runtime, case, parts, cpu_only=True)
    if failed(plain):
        raise ValueError(plain["log"])
    last["failed_callback"] = "the delegate"
    return observation, arrays


def main() -> None:
    reader = os.fdopen(CHANNEL_DESCRIPTOR, "rb")
    writer = os.fdopen(os.dup(CHANNEL_DESCRIPTOR), "wb")
    greeting = receive(reader)[0]
    refusal = f"cannot load {greeting['delegate']['name']}"
    try:
        runtime = Runtime(greeting)
        if runtime.is_plugin:
            runtime.load(runtime.subject)
    except ImportError as error:
        cause = f"{error} in {sys.executable}; install ai-edge-litert, or name another --python"
        send(writer, {"not_run": f"{refusal}: {cause}"}, [])
        return
    except (OSError, ValueError, AttributeError) as error:
        send(writer, {"not_run": f"{refusal}: {' '.join(str(error).split())}"}, [])
        return
    send(writer, {}, [])

    while True:
        case, parts = receive(reader)
        try:
            send(writer, *run_case(runtime, case, parts))
        except (RuntimeError, ValueError, TypeError) as error:
            cause = " ".join(str(error).split())
            send(writer, {"not_run": f"the real runtime cannot run it: {cause}"}, [])


if __name__ == "__main__":
    main()
