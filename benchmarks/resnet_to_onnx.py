"""Writes ResNet-18 as an ONNX file, for `onnxruntime_inference`. It needs the packages onnx and safetensors.

    python benchmarks/resnet_to_onnx.py WEIGHTS.safetensors MODEL.onnx

The weights are `model.safetensors` of timm/resnet18.a1_in1k on Hugging Face.
"""

import sys

import onnx
from onnx import helper, numpy_helper
from safetensors.numpy import load_file


class Network:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, *inputs: str, **attributes: object) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def convolve(self, value: str, layer: str, norm: str, stride: int) -> str:
        padding = self.weights[f"{layer}.weight"].shape[-1] // 2
        value = self.add("Conv", value, f"{layer}.weight", strides=[stride] * 2, pads=[padding] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return self.add("BatchNormalization", value, *(f"{norm}.{part}" for part in parts))

    def block(self, value: str, name: str) -> str:
        shortcut, stride = value, 1
        if f"{name}.downsample.0.weight" in self.weights:
            stride = 2
            shortcut = self.convolve(value, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        value = self.add("Relu", self.convolve(value, f"{name}.conv1", f"{name}.bn1", stride))
        value = self.convolve(value, f"{name}.conv2", f"{name}.bn2", 1)
        return self.add("Relu", self.add("Add", value, shortcut))

    def resnet18(self, value: str) -> str:
        value = self.add("Relu", self.convolve(value, "conv1", "bn1", 2))
        value = self.add("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        for layer in range(1, 5):
            value = self.block(value, f"layer{layer}.0")
            value = self.block(value, f"layer{layer}.1")
        value = self.add("Flatten", self.add("GlobalAveragePool", value))
        return self.add("Gemm", value, "fc.weight", "fc.bias", transB=1)


def main() -> None:
    network = Network(load_file(sys.argv[1]))
    scores = network.resnet18("images")
    used = {name for node in network.nodes for name in node.input}
    graph = helper.make_graph(
        network.nodes,
        "resnet18",
        [helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, ["batch", 3, 224, 224])],
        [helper.make_tensor_value_info(scores, onnx.TensorProto.FLOAT, ["batch", 1000])],
        [numpy_helper.from_array(array, name) for name, array in network.weights.items() if name in used],
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), sys.argv[2]
    )


if __name__ == "__main__":
    main()
