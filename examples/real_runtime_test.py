"""Runs the example plugin, whose path is the argument, in the real runtime.

Its results are compared with those of the runtime's own reference kernels.
"""

import os
import sys
import unittest
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType, load_delegate

PLUGIN = sys.argv.pop(1)
RANDOM = np.random.default_rng(1)
TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "int8": schema.TensorType.INT8,
    "int32": schema.TensorType.INT32,
}


class ModelBuilder:
    """Tensor 0 is the only input."""

    def __init__(self) -> None:
        self.graph = schema.SubGraphT(tensors=[], operators=[], inputs=[0])
        self.model = schema.ModelT(
            version=3, operatorCodes=[], subgraphs=[self.graph], buffers=[schema.BufferT()]
        )

    def tensor(self, dtype: str, shape: list[int], scales: Any = None, zero_point: int = 0) -> int:
        tensor = schema.TensorT(shape=shape, type=TYPES[dtype])
        if dtype != "float32":
            tensor.quantization = schema.QuantizationParametersT(
                scale=list(scales), zeroPoint=[zero_point] * len(scales)
            )
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, dtype: str, shape: list[int], scales: Any = None) -> int:
        index = self.tensor(dtype, shape, scales)
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(
            schema.BufferT(data=np.frombuffer(noise(dtype, shape).tobytes(), np.uint8))
        )
        return index

    def node(self, code: int, inputs: list[int], output: int, options: Any = None) -> int:
        node = schema.OperatorT(
            opcodeIndex=len(self.model.operatorCodes), inputs=inputs, outputs=[output]
        )
        if options:
            node.builtinOptions = options
            node.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        self.model.operatorCodes.append(schema.OperatorCodeT(deprecatedBuiltinCode=code))
        self.graph.operators.append(node)
        return output

    def finish(self, outputs: list[int]) -> bytes:
        self.graph.outputs = outputs
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def noise(dtype: Any, shape: Any) -> Any:
    limit = 1 if dtype == "float32" else 127
    return RANDOM.uniform(-limit, limit, shape).astype(dtype)


def conv_block(dtype: str, filter_scales: list[float]) -> bytes:
    """c = conv(x) and s = c + c, both outputs; then TANH, which is not claimed, and RELU."""
    ops, shape = schema.BuiltinOperator, [1, 3, 6, 3]
    b = ModelBuilder()
    x = b.tensor(dtype, [1, 5, 6, 2], [0.5], 3)
    weights = [
        b.constant(dtype, [3, 2, 3, 2], filter_scales),
        b.constant(
            "int32" if dtype == "int8" else dtype, [3], [0.5 * scale for scale in filter_scales]
        ),
    ]
    options = schema.Conv2DOptionsT(padding=schema.Padding.SAME, strideW=1, strideH=2)
    c = b.node(ops.CONV_2D, [x, *weights], b.tensor(dtype, shape, [4.1], -5), options)
    s = b.node(ops.ADD, [c, c], b.tensor(dtype, shape, [9.0], 7))
    t = b.node(ops.TANH, [s], b.tensor(dtype, shape, [1 / 128]))
    r = b.node(ops.RELU, [t], b.tensor(dtype, shape, [1 / 128]))
    # An int8 step before TANH is many steps after it.
    return b.finish([s, c, r] if dtype == "float32" else [s, c])


def load(model: bytes, delegates: list[Any]) -> Any:
    return Interpreter(
        model_content=model,
        experimental_delegates=delegates,
        experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
    )


def run(interpreter: Any, x: Any) -> list[Any]:
    index = interpreter.get_input_details()[0]["index"]
    interpreter.resize_tensor_input(index, x.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(index, x)
    interpreter.invoke()
    return [
        interpreter.get_tensor(output["index"]).astype(float)
        for output in interpreter.get_output_details()
    ]


class RealRuntimeTest(unittest.TestCase):
    def check(
        self, model: bytes, inputs: list[Any], partitions: int, tolerance: float, **options: str
    ) -> None:
        reference, delegated = load(model, []), load(model, [load_delegate(PLUGIN, options)])
        for x in inputs:
            for actual, expected in zip(run(delegated, x), run(reference, x), strict=True):
                np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
            names = [node["op_name"] for node in delegated._get_ops_details()]
            self.assertEqual(names.count("DELEGATE"), partitions)

    def test_float32_with_new_data_and_a_new_shape(self) -> None:
        inputs = [noise("float32", shape) for shape in ([1, 5, 6, 2], [1, 5, 6, 2], [2, 8, 3, 2])]
        # Each element is a sum of 13 terms below 1, rounded to 24 bits, and then doubled.
        self.check(
            conv_block("float32", []),
            inputs,
            partitions=2,
            tolerance=2 * 13 * 13 * 2**-24,
            threads="2",
        )

    def test_int8_per_tensor_and_per_channel(self) -> None:
        for scales in [0.02], [0.02, 0.005, 0.03]:
            # The reference rounds twice, so it may be a step off, and ADD may round the other way.
            self.check(
                conv_block("int8", scales), [noise("int8", [1, 5, 6, 2])], partitions=2, tolerance=2
            )

    @unittest.skipUnless(os.environ.get("DELCHECK_SHARED_DIR"), "DELCHECK_SHARED_DIR is not set")
    def test_a_real_model_is_one_partition(self) -> None:
        folder = Path(os.environ["DELCHECK_SHARED_DIR"], "models", "resnet8_cifar10_f32")
        self.check(
            (folder / "model.tflite").read_bytes(),
            [np.load(folder / "input_0.npy")],
            partitions=1,
            tolerance=1e-4,
        )

    def test_a_bad_option_is_refused(self) -> None:
        for options in {"thread": "2"}, {"threads": "0"}, {"threads": "2x"}:
            with self.assertRaisesRegex(ValueError, "only option is threads"):
                load_delegate(PLUGIN, options)


if __name__ == "__main__":
    unittest.main()
