"""The real runtime's side of tflite_file_test.cc, which runs it as: COMMAND FOLDER."""

import os
import sys
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType


def unpack(path: Path) -> Any:
    return schema.ModelT.InitFromPackedBuf(path.read_bytes(), 0)


def names_of(enum: type) -> dict[int, str]:
    return {
        value: name
        for name, value in vars(enum).items()
        if isinstance(value, int) and name[0] != "_"
    }


def outputs_of(model: Path, inputs: Path) -> list[Any]:
    interpreter = Interpreter(
        str(model), experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    indices = [details["index"] for details in interpreter.get_input_details()]
    arrays = [np.load(inputs / f"input_{i}.npy") for i in range(len(indices))]
    for index, array in zip(indices, arrays, strict=True):
        interpreter.resize_tensor_input(index, array.shape)
    interpreter.allocate_tensors()
    for index, array in zip(indices, arrays, strict=True):
        interpreter.set_tensor(index, array)
    interpreter.invoke()
    return [
        interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()
    ]


def compare_with_originals(folder: Path) -> None:
    """Each model that we read and wrote again computes the same bits as before."""
    for rewritten in sorted(folder.iterdir()):
        source = Path(os.environ["DELCHECK_SHARED_DIR"], "models", rewritten.name)
        expected = outputs_of(source / "model.tflite", source)
        np.testing.assert_equal(outputs_of(rewritten, source), expected, rewritten.name)


# Operators whose options table is not named after them.
SHARED_TABLES = {
    "Pool2D": "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D",
    "Reducer": "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL",
    "Random": "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL",
    "L2Norm": "L2_NORMALIZATION",
    "SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN",
    "Conv3D": "CONV_3D_TRANSPOSE",
}


def check_options(folder: Path) -> None:
    """Each operator has the right table, and every field of it holds what TellingOptions put."""
    model = unpack(folder / "options.tflite")
    for node in model.subgraphs[0].operators:
        name = names_of(schema.BuiltinOperator)[model.operatorCodes[node.opcodeIndex].builtinCode]
        table = next(
            (t for t, ops in SHARED_TABLES.items() if name in ops.split()), name.replace("_", "")
        )
        if name == "STABLEHLO_COMPOSITE":  # Later operators have a union of their own.
            options = node.builtinOptions2
            assert (options.name, options.decompositionSubgraphIndex) == (b"name", 3)
            assert (bytes(options.compositeAttributes), options.version) == (b"attributes", 6)
            continue
        assert type(node.builtinOptions).__name__.upper() == f"{table}OptionsT".upper(), name
        first_slot = 2 if name == "RESIZE_BILINEAR" else 0  # After two retired fields.
        for slot, (field, value) in enumerate(vars(node.builtinOptions).items(), first_slot):
            if isinstance(value, bytes):
                assert field.lower().endswith(value.decode()), (name, field, value)
            elif field != "quantSpec":  # We never write it, and refuse to read it.
                # Flags and choices hold 1, and numbers and lists tell their slot.
                assert np.ravel(value)[0] in (1, slot + 2), (name, field, value)


def write_oddities(folder: Path) -> None:
    data_offset = 4096

    def write(
        name: str, data: bytes, copies: int = 1, dense: Any = None, **tensor_fields: Any
    ) -> None:
        """The one node is a SUB, or a FULLY_CONNECTED with the options `dense`."""
        tensor = schema.TensorT(shape=[4], type=schema.TensorType.UINT8, buffer=1, **tensor_fields)
        op = schema.BuiltinOperator.FULLY_CONNECTED if dense else schema.BuiltinOperator.SUB
        tables = schema.BuiltinOptions
        node = schema.OperatorT(
            builtinOptionsType=tables.FullyConnectedOptions if dense else tables.SubOptions,
            builtinOptions=dense or schema.SubOptionsT(),
        )
        model = schema.ModelT(
            version=3,
            operatorCodes=[schema.OperatorCodeT(deprecatedBuiltinCode=op)],
            subgraphs=[schema.SubGraphT(tensors=[tensor], operators=[node])],
            buffers=[
                schema.BufferT(),
                *[schema.BufferT(offset=data_offset, size=max(len(data), 4))] * copies,
            ],
        )
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        (folder / name).write_bytes(builder.Output().ljust(data_offset, b"\0") + data)

    blockwise = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(),
    )
    write("appended", bytes([1, 2, 3, 4]))
    write("cut", bytes(3))
    write("blockwise", bytes(4), quantization=blockwise)
    write("external", bytes(4), externalBuffer=1)
    write("quant_spec", bytes(4), dense=schema.FullyConnectedOptionsT(quantSpec=[1]))
    write("repetitive", bytes(100_000), copies=100)


if __name__ == "__main__":
    commands = {
        "compare-with-originals": compare_with_originals,
        "check-options": check_options,
        "write-oddities": write_oddities,
    }
    commands[sys.argv[1]](Path(sys.argv[2]))
