"""The worker behind `--host litert`: runs cases in the real runtime and reports what it saw.

It judges nothing. The script is built into delcheck, as are the others that CMakeLists.txt names.
"""

import ctypes
import os
import resource
import struct
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from execution_plan import (
    Address,
    DelegateStruct,
    PrepareFunction,
    Wires,
    nodes_within,
    noting_inner_claims,
)
from step_cost import TIMER, resident_bytes
from worker_channel import (
    CHANNEL_DESCRIPTOR,
    LIBRARIES,
    Json,
    gap,
    give_sign_of_life,
    pack_array,
    receive,
    send,
    unescaped,
    unpack_array,
)

SUBJECT_SLOT = 0
STATUS_ERROR = 1
STATUS_APPLICATION_ERROR = 3
ALLOW_DYNAMIC_TENSORS = 1
SETTINGS_OPTION = "delcheck.settings"
FUNCTION_OPTIONS = ("delcheck.create", "delcheck.destroy")
EMPTY_SETTINGS = struct.pack("<IHHi", 8, 4, 4, 4)  # A flatbuffer whose root table has no field.


class NativeDelegate:
    """What load_delegate returns, for the kinds of library that it cannot load."""

    pointer = 0

    def __init__(self, create: int, destroy: int, settings: bytes | None = None) -> None:
        """The functions are addresses. `create` gets the root table of `settings`, or null."""
        address = ctypes.c_size_t
        self.destroy = ctypes.CFUNCTYPE(None, address)(destroy)
        root = 0
        if settings is not None:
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


def exports(library: ctypes.CDLL, name: str) -> bool:
    # The complaint holds the library's path, which ctypes takes for UTF-8.
    with suppress(UnicodeDecodeError):
        return hasattr(library, name)
    return False


def stable_delegate(library: ctypes.CDLL, settings: bytes) -> NativeDelegate:
    _, _, _, table = (ctypes.c_size_t * 4).in_dll(library, "TFL_TheStableDelegate")
    create, destroy = (ctypes.c_size_t * 2).from_address(table)
    return NativeDelegate(create, destroy, settings)


def delegate_of_own_functions(library: ctypes.CDLL, options: dict[str, str]) -> NativeDelegate:
    if options.keys() != set(FUNCTION_OPTIONS):
        raise ValueError("on this host, --create needs --destroy, and takes no options")
    create, destroy = (
        ctypes.addressof(ctypes.c_char.in_dll(library, options[key])) for key in FUNCTION_OPTIONS
    )
    return NativeDelegate(create, destroy)


# The binding cannot remove delegates, but the runtime removes them all when one fails.
FAILING_PREPARE = PrepareFunction(lambda context, delegate: STATUS_ERROR)
FAILING_DELEGATE = DelegateStruct(
    prepare=ctypes.cast(FAILING_PREPARE, Address), flags=ALLOW_DYNAMIC_TENSORS
)


class Runtime:
    """The real runtime, set up for the delegate that the greeting names."""

    def __init__(self, greeting: Json, under_test: str) -> None:
        # Imported here so that a missing package is an answer to the greeting, not a crash.
        import numpy
        from ai_edge_litert import interpreter

        self.after_run: Callable[[], None] = lambda: None
        self.numpy = numpy
        self.api = interpreter
        self.subject: Json = greeting["delegate"]
        self.case_folder = unescaped(greeting["case_folder"])
        kinds = interpreter.OpResolverType
        self.cpu_resolver = kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        own = {
            "reference-kernels": kinds.BUILTIN_REF,
            "optimized-kernels": self.cpu_resolver,
            "default-delegate": kinds.BUILTIN,
        }
        self.is_plugin = under_test not in own
        if not self.is_plugin and self.subject["options"]:
            raise ValueError("it takes no options")
        self.resolver = own.get(under_test, self.cpu_resolver)
        # The runtime's own kernels stand in for a delegate that claims every node.
        self.kernels_are_subject = under_test.endswith("-kernels")

    def load(self, spec: Json) -> Any:
        options = {
            unescaped(key): unescaped(value).replace("{tmp}", self.case_folder)
            for key, value in spec["options"]
        }
        path = unescaped(spec["library"])
        if "settings" in spec:
            del options[SETTINGS_OPTION]
        folder = os.path.dirname(path)
        os.environ["TFLITE_STABLE_DELEGATE_LIBRARY_PATH"] = folder
        # ctypes would bind every function at once, and the shim binds each when it is called.
        ctypes.CDLL(None).dlopen(os.fsencode(path), os.RTLD_LAZY)
        library = ctypes.CDLL(path)
        if any(key.startswith("delcheck.") for key in options):
            return delegate_of_own_functions(library, options)
        is_stable = exports(library, "TFL_TheStableDelegate")
        is_plugin = exports(library, "tflite_plugin_create_delegate")
        if "settings" not in spec and (is_plugin or not is_stable):
            return self.api.load_delegate(path, options)
        if options:
            raise ValueError("a stable delegate takes --stable_delegate_settings_file")
        return stable_delegate(library, bytes(spec.get("settings", EMPTY_SETTINGS)))

    def try_subject(self, model: bytes) -> None:
        """Raises what would keep every case from running."""
        if self.is_plugin:
            delegate = self.load(self.subject)
            LIBRARIES.look()
            del delegate

    def session(self, case: Json, parts: list[bytes], cpu_only: bool) -> "Session":
        return Session(self, case, parts, cpu_only)


class Application:
    """One interpreter."""

    def __init__(self, runtime: Runtime, model: bytes, resolver: Any) -> None:
        self.numpy = runtime.numpy
        self.owner = runtime.api.Interpreter(
            model_content=model, experimental_op_resolver_type=resolver, num_threads=1
        )
        # The public class applies delegates only as it is built; the binding under it does more.
        self.binding = self.owner._interpreter
        self.original_nodes: int = self.binding.NumNodes()
        self.reported_nodes = self.original_nodes
        self.has_inner_claims = False

    def apply(self, delegate: int, slot: int, claims: list[Any]) -> None:
        self.has_inner_claims = False
        if self.binding.NumSubgraphs() == 1:
            self.binding.ModifyGraphWithDelegate(delegate)
            return
        with noting_inner_claims(delegate, slot, claims):
            self.binding.ModifyGraphWithDelegate(delegate)
        self.has_inner_claims = bool(claims)

    def remove_delegates(self) -> None:
        self.has_inner_claims = False
        with suppress(RuntimeError):
            self.binding.ModifyGraphWithDelegate(ctypes.addressof(FAILING_DELEGATE))

    def is_delegated(self) -> bool:
        return self.has_inner_claims or self.binding.NumNodes() > self.original_nodes

    def resize(self, inputs: list[Any]) -> None:
        for tensor, array in zip(self.binding.InputIndices(), inputs, strict=True):
            shape = self.numpy.array(array.shape, "int32")
            self.binding.ResizeInputTensor(int(tensor), shape, False)

    def invoke(self, inputs: list[Any]) -> list[Any]:
        for tensor, array in zip(self.binding.InputIndices(), inputs, strict=True):
            if array.size > 0:
                self.binding.SetTensor(int(tensor), array)
        TIMER.start()
        self.binding.Invoke()
        TIMER.stop()
        return [self.read(int(tensor)) for tensor in self.binding.OutputIndices()]

    def read(self, tensor: int) -> Any:
        shape = self.binding.TensorSize(tensor, 0)
        if 0 in shape:  # The binding refuses to read a tensor that has no address.
            return self.numpy.zeros(shape, self.binding.TensorType(tensor, 0))
        return self.numpy.asarray(self.binding.GetTensor(tensor, 0))

    def wires(self, node: int) -> Wires:
        return list(self.binding.NodeInputs(node)), list(self.binding.NodeOutputs(node))

    def new_partitions(self) -> list[list[int]]:
        """Those of the primary graph, since the previous call."""
        first, self.reported_nodes = self.reported_nodes, self.binding.NumNodes()
        fresh = range(first, self.reported_nodes)
        graph = [self.wires(node) for node in range(self.original_nodes if fresh else 0)]
        return [nodes_within(self.wires(node), graph) for node in fresh]

    def close(self) -> None:
        del self.binding, self.owner


class Session:
    """The steps of one case. With `cpu_only`, no delegate is applied."""

    def __init__(self, runtime: Runtime, case: Json, parts: list[bytes], cpu_only: bool) -> None:
        self.runtime = runtime
        self.case = case
        self.parts = parts
        self.cpu_only = cpu_only
        self.arrays: list[bytes] = []
        self.log = ""
        self.flags = 0
        self.applications: dict[int, Any] = {}
        # Before the interpreters are dropped, nothing may destroy these.
        self.delegates: dict[int, Any] = {}
        TIMER.is_on = case.get("timed", False)
        self.resident_before = resident_bytes() if TIMER.is_on else None

    def application(self, step: Json) -> Application:
        index = step.get("interpreter", 0)
        if index not in self.applications:
            # A default delegate is left out of a case that never applies the one under test.
            is_applied = any(
                each["do"] == "apply" and "slot" not in each for each in self.case["steps"]
            )
            on_cpu = self.cpu_only or not (is_applied or self.runtime.kernels_are_subject)
            resolver = self.runtime.cpu_resolver if on_cpu else self.runtime.resolver
            self.applications[index] = Application(self.runtime, self.parts[1], resolver)
        application: Application = self.applications[index]
        return application

    def inputs(self, step: Json) -> list[Any]:
        return [
            unpack_array(self.runtime.numpy, self.parts[part], dtype, shape)
            for dtype, shape, part in self.case["input_sets"][step.get("input_set", 0)]
        ]

    def delegate(self, slot: int) -> int:
        if slot not in self.delegates:
            specs = [self.runtime.subject, *self.case.get("neighbours", [])]
            self.delegates[slot] = self.runtime.load(specs[slot])
        address: int = self.delegates[slot]._get_native_delegate_pointer()
        if slot == SUBJECT_SLOT:
            self.flags = DelegateStruct.from_address(address).flags
        return address

    def apply(self, step: Json, result: Json) -> None:
        slot = step.get("slot", SUBJECT_SLOT)
        application = self.application(step)
        if self.cpu_only:
            return
        if slot == SUBJECT_SLOT and self.runtime.kernels_are_subject:
            result["claims"].append([slot, 0, list(range(application.original_nodes))])
        elif slot == SUBJECT_SLOT and not self.runtime.is_plugin:
            self.allocate(step, result)  # Which is when the default delegate is applied.
        else:
            application.apply(self.delegate(slot), slot, result["claims"])

    def allocate(self, step: Json, result: Json) -> None:
        self.application(step).binding.AllocateTensors()

    def resize(self, step: Json, result: Json) -> None:
        self.application(step).resize(self.inputs(step))

    def remove_delegates(self, step: Json, result: Json) -> None:
        self.application(step).remove_delegates()

    def invoke(self, step: Json, result: Json) -> None:
        result["outputs"] = []
        outputs = self.application(step).invoke(self.inputs(step))
        if self.resident_before is not None:
            copies = sum(array.nbytes for array in outputs)
            result["memory_bytes"] = resident_bytes() - self.resident_before - copies
            self.resident_before = None
        for array in outputs:
            dtype, data = pack_array(array)
            self.arrays.append(data)
            result["outputs"].append([dtype, array.shape, len(self.arrays)])

    def invoke_with_fallback(self, step: Json, result: Json) -> None:
        try:
            self.invoke(step, result)
        except RuntimeError:
            self.remove_delegates(step, result)
            self.invoke(step, result)

    def close(self, index: int) -> None:
        if index in self.applications:
            self.applications.pop(index).close()

    def restart(self) -> None:
        for index in list(self.applications):
            self.close(index)
        self.delegates.clear()

    def attempt(self, step: Json, result: Json) -> None:
        action: Callable[[Json, Json], None] = getattr(self, step["do"].replace("-", "_"))
        try:
            TIMER.start()
            action(step, result)
            TIMER.stop()
            if TIMER.is_on:
                result["seconds"] = TIMER.seconds
        except (RuntimeError, ValueError) as error:
            # The runtime keeps a graph with dynamic tensors from a static delegate. Older versions
            # say so, and in newer ones only that fails without a message.
            is_static = not str(error) or "only supports static-sized tensors" in str(error)
            not_offered = step["do"] == "apply" and is_static
            result["status"] = STATUS_APPLICATION_ERROR if not_offered else STATUS_ERROR
            self.log += f"{error}\n"

    def perform(self, step: Json) -> Json:
        if step["do"] == "restart":
            self.restart()
            return {}
        if step["do"] == "close":
            self.close(step.get("interpreter", 0))
            return {}
        application = self.application(step)
        result: Json = {"claims": []}
        if step.get("on_other_thread"):
            with ThreadPoolExecutor(max_workers=1) as thread:
                thread.submit(self.attempt, step, result).result()
        else:
            self.attempt(step, result)
        slot = step.get("slot", SUBJECT_SLOT)
        result["claims"] += [[slot, 0, nodes] for nodes in application.new_partitions()]
        result["delegated"] = self.runtime.kernels_are_subject or application.is_delegated()
        return result

    def declined(self, step: Json, result: Json) -> bool:
        focus = self.case.get("focus")
        if self.cpu_only or not focus or step["do"] != "apply" or "slot" in step:
            return False
        claimed = [nodes for _, subgraph, nodes in result["claims"] if subgraph == 0]
        return not any(node in focus for nodes in claimed for node in nodes)

    def run(self) -> list[Json]:
        results = []
        for step in self.case["steps"]:
            result = self.perform(step)
            results.append(result)
            if step["do"].startswith("invoke"):
                self.runtime.after_run()
            if ("status" in result and not step.get("may_fail")) or self.declined(step, result):
                break
        return results


def observe(
    runtime: Runtime, case: Json, parts: list[bytes], cpu_only: bool
) -> tuple[Json, list[bytes]]:
    session = runtime.session(case, parts, cpu_only)
    try:
        steps = session.run()
        return {"steps": steps, "log": session.log, "flags": session.flags}, session.arrays
    finally:
        LIBRARIES.look()
        session.restart()


def failed(case: Json, observation: Json) -> bool:
    return any(
        result.get("status") == STATUS_ERROR and not step.get("may_fail")
        for step, result in zip(case["steps"], observation["steps"], strict=False)
    )


def run_case(runtime: Runtime, case: Json, parts: list[bytes]) -> tuple[Json, list[bytes]]:
    observation, arrays = observe(runtime, case, parts, cpu_only=False)
    if not failed(case, observation):
        return observation, arrays
    # The binding does not say whose failure it was, so see whether the CPU alone fails too.
    plain = observation
    if not runtime.kernels_are_subject:
        plain, _ = observe(runtime, case, parts, cpu_only=True)
    if failed(case, plain):
        raise ValueError(plain["log"])
    observation["steps"][-1]["failed_callback"] = "the delegate"
    return observation, arrays


def main(runtime_class: type[Runtime] = Runtime) -> None:
    # Crashes are routine here, and a core file for each would fill the disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.set_inheritable(CHANNEL_DESCRIPTOR, False)
    reader = os.fdopen(CHANNEL_DESCRIPTOR, "rb")
    writer = os.fdopen(os.dup(CHANNEL_DESCRIPTOR), "wb")
    greeting, parts = receive(reader)
    refusal = f"cannot load {unescaped(greeting['delegate']['name'])}"
    try:
        runtime = runtime_class(greeting, sys.argv[1])
        runtime.after_run = give_sign_of_life
        runtime.try_subject(parts[1])
        for spec in greeting["partners"]:
            refusal = f"cannot load {unescaped(spec['name'])}"
            delegate = runtime.load(spec)
            LIBRARIES.look()
            del delegate
        refusal = f"the ai-edge-litert of {sys.executable} cannot run a model"
        application = Application(runtime, parts[1], runtime.cpu_resolver)
        application.binding.AllocateTensors()
        application.invoke([runtime.numpy.ones(1, "float32")])
    except ImportError as error:
        cause = f"{error} in {sys.executable}; install ai-edge-litert, or name another --python"
        send(writer, gap("host-failed", f"{refusal}: {cause}"), [])
        return
    except Exception as error:  # Whatever it is, no case could run.
        send(writer, gap("host-failed", f"{refusal}: {error}"), [])
        return
    LIBRARIES.look()
    send(writer, {}, [])

    while True:
        case, parts = receive(reader)
        try:
            send(writer, *run_case(runtime, case, parts))
        except MemoryError:
            send(writer, gap("no-memory", "the worker ran out of memory"), [])
        except NotImplementedError as error:
            send(writer, gap("cannot-apply", str(error)), [])
        except (RuntimeError, ValueError, TypeError) as error:
            send(writer, gap("others-fail", "the real runtime cannot run it", str(error)), [])
        del parts  # Before the next model comes, which may be as large.
