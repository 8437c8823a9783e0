"""Which nodes a delegate has taken, read from the real runtime's C structs."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

Address = ctypes.c_void_p
Wires = tuple[list[Any], list[Any]]  # A node's input and output tensors.
PrepareFunction = ctypes.CFUNCTYPE(ctypes.c_int, Address, Address)


class DelegateStruct(ctypes.Structure):
    """TfLiteDelegate. This and the next two follow interpreter_shim/abi/context.h."""

    _fields_ = (
        ("data", Address),
        ("prepare", Address),
        ("buffer_handle_callbacks", Address * 3),
        ("flags", ctypes.c_int64),
        ("opaque_builder", Address),
    )


class ContextStruct(ctypes.Structure):
    _fields_ = (
        ("tensors_size", ctypes.c_size_t),
        ("get_plan", ctypes.CFUNCTYPE(ctypes.c_int, Address, Address)),
        ("tensors", Address),
        ("others", Address * 4),
        ("get_node", ctypes.CFUNCTYPE(ctypes.c_int, Address, ctypes.c_int, Address, Address)),
    )


class NodeStruct(ctypes.Structure):
    _fields_ = (
        ("inputs", Address),
        ("outputs", Address),
        ("others", Address * 3),
        ("partition", ctypes.POINTER(Address)),
        ("custom_data", Address),
        ("custom_size", ctypes.c_int),
        ("delegate", Address),
    )


def int_array(address: int | None) -> list[int]:
    numbers = ctypes.cast(Address(address), ctypes.POINTER(ctypes.c_int))
    return [numbers[i + 1] for i in range(numbers[0])]


def kernels(context: int, delegate: int) -> Iterator[NodeStruct]:
    """The delegate's own nodes. Only valid while it is being applied."""
    host = ContextStruct.from_address(context)
    plan, node, registration = Address(), ctypes.POINTER(NodeStruct)(), Address()
    host.get_plan(context, ctypes.byref(plan))
    for index in int_array(plan.value):
        host.get_node(context, index, ctypes.byref(node), ctypes.byref(registration))
        if node.contents.delegate == delegate:
            yield node.contents


def replaced_by(kernel: NodeStruct) -> list[int]:
    is_opaque = DelegateStruct.from_address(kernel.delegate).prepare is None
    return int_array(kernel.partition[2 if is_opaque else 1])


def nodes_within(boundary: Wires, graph: list[Wires]) -> list[int]:
    """Where only a partition's boundary shows, walk back from its outputs to its inputs."""
    producers = {tensor: node for node, (_, outputs) in enumerate(graph) for tensor in outputs}
    for tensor in boundary[0]:
        producers.pop(tensor, None)
    nodes = set()
    pending = list(boundary[1])
    while pending:
        node = producers.pop(pending.pop(), None)
        if node is not None:
            nodes.add(node)
            pending.extend(graph[node][0])
    return sorted(nodes)


@contextmanager
def noting_inner_claims(address: int, slot: int, claims: list[Any]) -> Iterator[None]:
    """The binding shows only the primary graph, so look at the others as each Prepare returns."""
    delegate = DelegateStruct.from_address(address)
    original = delegate.prepare
    contexts: list[int] = []

    def prepare(context: int, same_delegate: int) -> int:
        status: int = PrepareFunction(original)(context, same_delegate)
        if context not in contexts:
            contexts.append(context)  # The runtime goes through the subgraphs in order.
        subgraph = contexts.index(context)
        if status == 0 and subgraph > 0:
            claims.extend([slot, subgraph, replaced_by(each)] for each in kernels(context, address))
        return status

    hook = PrepareFunction(prepare)
    if original is not None:  # An opaque delegate has its Prepare elsewhere.
        delegate.prepare = ctypes.cast(hook, Address)
    try:
        yield
    finally:
        delegate.prepare = original
