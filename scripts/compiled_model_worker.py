"""The worker for LiteRT 2's accelerators and NPU libraries, under its compiled-model interface.

The CPU may always run what is left, so a model that compiles proves nothing. Claims are read from
the execution plan instead, as the accelerator's delegate returns from Prepare.
"""

import ctypes
import glob
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import execution_plan as plan
import litert_api as lrt
import litert_worker as classic
from litert_api import Address
from step_cost import TIMER
from worker_channel import Json, unescaped

DEFINITION_BYTES = 200
DISPATCH_PREFIX, COMPILER_PREFIX = "libLiteRtDispatch", "libLiteRtCompilerPlugin"
TENSOR_BYTES, NAME_OFFSET = 112, 56  # Of TfLiteTensor.
SELECTION = re.compile(rb"subgraph<(\d+)>, selected (\d+) ops, from a total of (\d+)")
OPENVINO_DEVICES = ("cpu", "gpu", "npu")

OpaquePrepare = ctypes.CFUNCTYPE(ctypes.c_int, Address, Address, Address)


class PlanWatch:
    """What one delegate did to each subgraph, the last time that it was applied."""

    def __init__(self, describe: Callable[[int, plan.NodeStruct], Any]) -> None:
        self.describe = describe
        self.partitions: dict[int, list[Any]] = {}  # By context, in the subgraphs' order.
        self.failed = False
        self.hook: Any = None

    def attach(self, address: int) -> None:
        delegate = plan.DelegateStruct.from_address(address)
        # Either way, Prepare is the second word.
        holder = address if delegate.prepare else delegate.opaque_builder
        slot = Address.from_address(holder + ctypes.sizeof(Address))
        kind = plan.PrepareFunction if delegate.prepare else OpaquePrepare
        original = kind(slot.value or 0)

        def prepare(context: int, *rest: int) -> int:
            status: int = original(context, *rest)
            kernels = plan.kernels(context, address)
            self.partitions[context] = [self.describe(context, kernel) for kernel in kernels]
            self.failed |= status != 0
            return status

        self.hook = kind(prepare)
        slot.value = ctypes.cast(self.hook, Address).value

    def claims(self) -> list[tuple[int, Any]]:
        subgraphs = enumerate(self.partitions.values())
        return [(subgraph, nodes) for subgraph, each in subgraphs for nodes in each]


class Accelerator:
    """The only one in its environment."""

    def __init__(self, api: lrt.Api, environment: Address) -> None:
        self.api = api
        self.environment = environment
        self.watch = PlanWatch(self.describe)
        if api.get("GetNumAccelerators", environment, kind=lrt.Index).value != 1:
            raise ValueError("the LiteRT of --python does not register it")
        handle = api.get("GetAccelerator", environment, lrt.Index(0))
        self.hardware = api.get("GetAcceleratorHardwareSupport", handle, kind=ctypes.c_int).value
        self.original = api.registered_create(handle)
        self.hook = lrt.CreateFunction(self.create)
        api.call("SetDelegateFunction", handle, self.hook)

    def describe(self, context: int, kernel: plan.NodeStruct) -> Any:
        return plan.replaced_by(kernel)

    def create(self, *arguments: Any) -> int:
        status, wrapper = self.original(*arguments), arguments[-1][0]
        if status == 0 and wrapper:
            self.watch.attach(self.api.get("UnwrapDelegate", Address(wrapper)).value)
        return status

    def compile(
        self, model: lrt.CompiledModel, options: dict[bytes, bytes], claims: list[Any]
    ) -> None:
        """Adds to the claims, even if it fails."""
        self.watch = PlanWatch(self.describe)
        try:
            model.compile(self.hardware | lrt.CPU, options)
        finally:
            claims.extend(self.watch.claims())

    def check(self, model: lrt.CompiledModel, options: dict[bytes, bytes], advice: str) -> None:
        """Raises what would keep any model from being offered to it."""
        with suppress(RuntimeError):
            self.compile(model, options, [])
        if self.watch.hook is None:
            advice = f"; {advice}" if self.hardware & lrt.GPU else ""
            raise ValueError(f"creating the delegate failed{advice}")


def load_accelerator(api: lrt.Api, folder: str, spec: Json) -> Accelerator:
    path = unescaped(spec["library"])
    if unescaped(spec["name"]) == "litert:gpu":
        kinds = ("Gpu", "WebGpu", "OpenCl", "Vulkan")
        paths = [f"{folder}/libLiteRt{kind}Accelerator.so" for kind in kinds]
        path = next(filter(os.path.exists, paths), paths[0])
    ctypes.CDLL(None).dlopen(os.fsencode(path), os.RTLD_LAZY)  # As the runtime does.
    library = ctypes.CDLL(path)
    if not classic.exports(library, "LiteRtAcceleratorImpl"):
        environment = api.environment({lrt.AUTO_REGISTER: 0})
        library.LiteRtRegisterGpuAccelerator(environment)
        return Accelerator(api, environment)
    header = (ctypes.c_uint16 * 3).in_dll(library, "LiteRtAcceleratorImpl")
    size, major, minor = header
    if major != 1 or size < DEFINITION_BYTES:
        raise ValueError(
            f"its LiteRtAcceleratorImpl has version {major}.{minor} and {size} bytes; delcheck "
            f"knows version 1 of that interface, with {DEFINITION_BYTES} or more"
        )
    definition = Address(ctypes.addressof(header))
    return Accelerator(
        api, api.environment({lrt.AUTO_REGISTER: lrt.GPU, lrt.GPU_DEFINITION: definition})
    )


class Npu(Accelerator):
    """A compiler plugin rewrites the model, and the runtime's own delegate runs what it made."""

    def __init__(self, api: lrt.Api, folder: str, links: str, options: dict[str, str]) -> None:
        if options.keys().isdisjoint(("compiler", "dispatch")):
            intel = f"{folder}/vendors/intel_openvino"
            if not os.path.isdir(intel):
                raise ValueError(
                    "this ai-edge-litert comes without Intel's plugin; install 2.4.1, or give "
                    "--option compiler=PATH and --option dispatch=PATH"
                )
            options = {"compiler": f"{intel}/compiler", "dispatch": f"{intel}/dispatch"}
        elif not options.keys() >= {"compiler", "dispatch"}:
            raise ValueError("it takes both --option compiler=PATH and --option dispatch=PATH")
        compiler = vendor_library(
            options["compiler"], COMPILER_PREFIX, "LiteRtCompilerPluginQueryInterface"
        )
        dispatch = vendor_library(
            options["dispatch"], DISPATCH_PREFIX, "LiteRtDispatchQueryInterface"
        )
        self.settings: dict[int, int | bytes | Address] = {
            lrt.AUTO_REGISTER: lrt.NPU,
            lrt.COMPILER_FOLDER: folder_for(compiler, COMPILER_PREFIX, links),
            lrt.DISPATCH_FOLDER: folder_for(dispatch, DISPATCH_PREFIX, links),
        }
        super().__init__(api, api.environment(self.settings))

    def describe(self, context: int, kernel: plan.NodeStruct) -> Any:
        tensors = plan.ContextStruct.from_address(context).tensors
        return tuple(
            [
                ctypes.c_char_p.from_address(tensors + index * TENSOR_BYTES + NAME_OFFSET).value
                for index in plan.int_array(side)
                if index >= 0
            ]
            for side in (kernel.inputs, kernel.outputs)
        )

    def compile(
        self, model: lrt.CompiledModel, options: dict[bytes, bytes], claims: list[Any]
    ) -> None:
        graphs = [model.wiring(subgraph) for subgraph in model.subgraphs()]
        boundaries: list[Any] = []
        try:
            super().compile(model, options, boundaries)
        finally:
            claims += [(at, plan.nodes_within(each, graphs[at])) for at, each in boundaries]
        if boundaries:
            return
        # The runtime falls back to the CPU just the same if the plugin wanted nodes, and failed.
        counts = self.selections(model, options)
        if not any(selected for _, selected, _ in counts):
            return
        claims += [(at, list(range(total))) for at, selected, total in counts if selected == total]
        raise RuntimeError("the compiler plugin failed, so the whole model was left to the CPU")

    def selections(
        self, model: lrt.CompiledModel, options: dict[bytes, bytes]
    ) -> list[tuple[int, ...]]:
        """Each subgraph, the nodes that the plugin wants there, and all. Only the log tells."""
        with closing(lrt.CompiledModel(self.api, self.environment, model.content)) as again:
            log = printed_by(lambda: Accelerator.compile(self, again, options, []))
        return [tuple(map(int, counts)) for counts in SELECTION.findall(log)]

    def check(self, model: lrt.CompiledModel, options: dict[bytes, bytes], advice: str) -> None:
        with suppress(RuntimeError):
            Accelerator.compile(self, model, options, [])
        if not self.watch.claims() and not self.selections(model, options):
            raise ValueError("LiteRT did not get its compiler plugin to look at a model")
        if self.watch.failed or self.watch.hook is None:
            raise ValueError("LiteRT cannot use its dispatch library")


def printed_by(action: Callable[[], None]) -> bytes:
    """It is lost in a crash, so this is for what has been done once without one."""
    with tempfile.TemporaryFile() as log:
        saved = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            with suppress(RuntimeError):
                action()
        finally:
            os.dup2(saved, 2)
            os.close(saved)
        log.seek(0)
        return log.read()


def vendor_library(path: str, prefix: str, symbol: str) -> str:
    """The runtime would only log that one does not load, and go on without it."""
    if os.path.isdir(path):
        found = glob.glob(f"{glob.escape(path)}/{prefix}*.so")
        if len(found) != 1:
            raise ValueError(f"{path} holds {len(found)} libraries called {prefix}*.so, not one")
        path = found[0]
    path = os.path.abspath(path)
    try:
        library = ctypes.CDLL(path)
    except OSError as error:
        advice = "; install the openvino that it names" if "libopenvino" in str(error) else ""
        raise ValueError(f"{error}{advice}") from error
    if not classic.exports(library, symbol):
        raise ValueError(
            f"{path} does not export {symbol}, so it is no such library, or has a version of the "
            "interface that delcheck does not know"
        )
    return path


def folder_for(path: str, prefix: str, links: str) -> bytes:
    """The runtime takes a folder, and loads what has the right name there."""
    folder = os.path.dirname(path)
    if glob.glob(f"{glob.escape(folder)}/**/{prefix}*", recursive=True) != [path]:
        folder = tempfile.mkdtemp(dir=links)
        os.symlink(path, f"{folder}/{prefix}_UnderTest.so")
    return os.fsencode(folder)


class Runtime(classic.Runtime):
    def __init__(self, greeting: Json, under_test: str) -> None:
        super().__init__(greeting, "plugin")
        self.is_plugin = False
        folder = os.path.dirname(self.api.__file__)
        self.litert = lrt.Api(folder)
        self.on_cpu = self.litert.environment({lrt.AUTO_REGISTER: 0})
        self.advice: str = greeting["driver_advice"]
        self.options: dict[str, str] = greeting["opaque_options"]
        if under_test == "accelerator":
            self.accelerator = load_accelerator(self.litert, folder, self.subject)
            return
        given = {unescaped(key): unescaped(value) for key, value in self.subject["options"]}
        own = {key: value for key, value in given.items() if "/" not in key}
        device = own.pop("device", "cpu").lower()
        if not own.keys() <= {"compiler", "dispatch"} or device not in OPENVINO_DEVICES:
            raise ValueError(
                "its options are compiler=PATH, dispatch=PATH, device=cpu|gpu|npu for OpenVINO, "
                "and IDENTIFIER/KEY=VALUE"
            )
        self.options["intel_openvino"] = (
            f"graph.-1.graph_backend = {OPENVINO_DEVICES.index(device)}\n"
            + self.options.get("intel_openvino", "")
        )
        self.accelerator = Npu(self.litert, folder, self.case_folder, own)

    def opaque_options(self) -> dict[bytes, bytes]:
        return {
            identifier.encode(): os.fsencode(text.replace("{tmp}", self.case_folder))
            for identifier, text in self.options.items()
        }

    def try_subject(self, model: bytes) -> None:
        accelerator = self.accelerator
        with closing(lrt.CompiledModel(self.litert, accelerator.environment, model)) as smallest:
            accelerator.check(smallest, self.opaque_options(), self.advice)
            # Intel's dispatch library makes buffers for a real NPU until a model has run.
            smallest.in_host_memory = True
            if accelerator.watch.claims():
                with suppress(RuntimeError):
                    smallest.run([bytes(4)])

    def session(self, case: Json, parts: list[bytes], cpu_only: bool) -> classic.Session:
        if not case.get("neighbours"):
            return Session(self, case, parts, cpu_only)
        if any(step["do"] == "apply" and "slot" not in step for step in case["steps"]):
            raise NotImplementedError("the compiled-model interface takes no classic delegate")
        return super().session(case, parts, cpu_only)


class Application:
    """In the place of an interpreter. Until the accelerator is applied, it runs on the CPU."""

    def __init__(self, runtime: Runtime, content: bytes) -> None:
        self.runtime = runtime
        self.content = content
        self.model: lrt.CompiledModel | None = None
        self.shapes: list[tuple[int, ...]] | None = None
        self.watch: PlanWatch | None = None

    def open(self, environment: Address, build: Callable[[lrt.CompiledModel], None]) -> None:
        self.close()
        self.model = lrt.CompiledModel(self.runtime.litert, environment, self.content)
        try:
            build(self.model)
        except RuntimeError:
            self.close()
            raise
        if self.shapes is not None:
            self.model.resize(self.shapes)

    def compiled(self) -> lrt.CompiledModel:
        if self.model is None:
            self.open(self.runtime.on_cpu, lambda model: model.compile(lrt.CPU, {}))
        assert self.model is not None
        return self.model

    def apply(self, claims: list[Any]) -> None:
        accelerator, options = self.runtime.accelerator, self.runtime.opaque_options()
        self.open(
            accelerator.environment, lambda model: accelerator.compile(model, options, claims)
        )
        self.watch = accelerator.watch

    def resize(self, inputs: list[Any]) -> None:
        self.shapes = [array.shape for array in inputs]
        self.compiled().resize(self.shapes)

    def invoke(self, inputs: list[Any]) -> list[Any]:
        contents = [array.tobytes() for array in inputs]
        # With the transfers, since only reading an output waits for the device.
        TIMER.start()
        outputs = self.compiled().run(contents)
        TIMER.stop()
        return [
            self.runtime.numpy.frombuffer(data, dtype).reshape(shape)
            for dtype, shape, data in outputs
        ]

    def new_partitions(self) -> list[list[int]]:
        return []

    def is_delegated(self) -> bool:
        return self.watch is not None and bool(self.watch.claims())

    def close(self) -> None:
        if self.model is not None:
            self.model.close()
        self.model = self.watch = None


class Session(classic.Session):
    runtime: Runtime

    def application(self, step: Json) -> Any:
        index = step.get("interpreter", 0)
        if index not in self.applications:
            self.applications[index] = Application(self.runtime, self.parts[1])
        return self.applications[index]

    def apply(self, step: Json, result: Json) -> None:
        application = self.application(step)
        if self.cpu_only:
            application.compiled()
            return
        claims: list[Any] = []
        try:
            application.apply(claims)
        except RuntimeError as error:
            # The runtime keeps a graph with dynamic tensors from a static delegate.
            watch = self.runtime.accelerator.watch
            if watch.partitions or watch.hook is None:
                raise
            self.log += f"{error}\n"
            result["status"] = classic.STATUS_APPLICATION_ERROR
        finally:
            result["claims"] += [[classic.SUBJECT_SLOT, *claim] for claim in claims]

    def allocate(self, step: Json, result: Json) -> None:
        self.application(step).compiled().allocate()

    def swap_buffers(self, step: Json, result: Json) -> None:
        self.application(step).compiled().drop_buffers()


def main() -> None:
    classic.main(Runtime)
