"""Runs a network with random weights in ncnn: networks.py NETWORK fp32|fp16|cpu OUTPUT.npy.

Prints the seconds from opening the device to the last of ten results, and those of the best inference.
"""
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

INFERENCES = 10


class Network:
    """Layers in ncnn's text format, and their weights in its binary one. A layer's output has its name."""

    def __init__(self, *input_shape: int) -> None:
        self.rng = np.random.default_rng(1)
        self.input = self.rng.standard_normal(input_shape, np.float32)
        self.lines = ["Input input 0 1 input"]
        self.blobs = ["input"]
        self.weights = bytearray()

    def layer(self, kind: str, inputs: list[str], settings: str = "", outputs: int = 1) -> str:
        names = [f"blob{len(self.blobs) + i}" for i in range(outputs)]
        self.lines.append(f"{kind} {names[0]} {len(inputs)} {outputs} {' '.join(inputs + names)} {settings}")
        self.blobs += names
        return names[0]

    def fork(self, blob: str) -> list[str]:
        self.layer("Split", [blob], outputs=2)
        return self.blobs[-2:]

    def vector(self, count: int, deviation: float, mean: float = 0) -> None:
        self.weights += (self.rng.standard_normal(count, np.float32) * deviation + mean).astype(np.float32).tobytes()

    def matrix(self, outputs: int, inputs: int, gain: float = 1) -> int:
        """With its bias. The zero word in front says that it holds 32-bit floats."""
        self.weights += bytes(4)
        self.vector(outputs * inputs, (gain / inputs) ** 0.5)
        self.vector(outputs, 0.1)
        return outputs * inputs

    def convolve(self, blob: str, inputs: int, outputs: int, side: int = 1, stride: int = 1, groups: int = 1,
                 relu: bool = True) -> str:
        count = self.matrix(outputs, inputs // groups * side * side, 1 + relu)
        settings = f"0={outputs} 1={side} 3={stride} 4={side // 2} 5=1 6={count} 9={int(relu)}"
        if groups == 1:
            return self.layer("Convolution", [blob], settings)
        return self.layer("ConvolutionDepthWise", [blob], f"{settings} 7={groups}")

    def connect(self, blob: str, inputs: int, outputs: int) -> str:
        return self.layer("InnerProduct", [blob], f"0={outputs} 1=1 2={self.matrix(outputs, inputs)}")

    def normalise(self, blob: str, width: int) -> str:
        self.vector(width, 0.1, 1)
        self.vector(width, 0.1)
        return self.layer("LayerNorm", [blob], f"0={width} 1=1e-5 2=1")

    def attend(self, blob: str, width: int, heads: int) -> str:
        for _ in ("query", "key", "value", "output"):
            self.matrix(width, width)
        return self.layer("MultiHeadAttention", [blob], f"0={width} 1={heads} 2={width * width} 3={width} 4={width}")

    def save(self, folder: Path) -> None:
        (folder / "param").write_text("\n".join(["7767517", f"{len(self.lines)} {len(self.blobs)}", *self.lines, ""]))
        (folder / "bin").write_bytes(self.weights)


def mobilenet() -> Network:
    """The shape of MobileNetV2."""
    net = Network(3, 224, 224)
    blob, channels = net.convolve("input", 3, 32, 3, 2), 32
    for expansion, outputs, blocks, first_stride in [(1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2),
                                                     (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)]:
        for block in range(blocks):
            blob, shortcut = net.fork(blob) if block else (blob, "")
            wide = expansion * channels
            if expansion > 1:
                blob = net.convolve(blob, channels, wide)
            blob = net.convolve(blob, wide, wide, 3, 1 if block else first_stride, groups=wide)
            blob, channels = net.convolve(blob, wide, outputs, relu=False), outputs
            if block:
                blob = net.layer("BinaryOp", [blob, shortcut])
    net.connect(net.layer("Pooling", [net.convolve(blob, channels, 1280)], "0=1 4=1"), 1280, 1000)
    return net


def transformer() -> Network:
    """Four encoder layers over 128 tokens."""
    width, blob = 256, "input"
    net = Network(128, width)
    for _ in range(4):
        blob, shortcut = net.fork(blob)
        blob, shortcut = net.fork(net.layer("BinaryOp", [net.attend(net.normalise(blob, width), width, 4), shortcut]))
        hidden = net.layer("GELU", [net.connect(net.normalise(blob, width), width, 4 * width)], "0=1")
        blob = net.layer("BinaryOp", [net.connect(hidden, 4 * width, width), shortcut])
    net.normalise(blob, width)
    return net


NETWORKS = {"mobilenet": mobilenet, "transformer": transformer}


def main(name: str, mode: str, output: str) -> None:
    import ncnn  # type: ignore[import]

    network = NETWORKS[name]()
    with tempfile.TemporaryDirectory() as folder:
        network.save(Path(folder))
        start = time.perf_counter()
        if mode != "cpu" and ncnn.get_gpu_count() == 0:
            sys.exit("ncnn found no Vulkan device")
        net = ncnn.Net()
        net.opt.use_vulkan_compute = mode != "cpu"
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = mode == "fp16"
        net.opt.use_bf16_storage = False
        if net.load_param(f"{folder}/param") != 0 or net.load_model(f"{folder}/bin") != 0:
            sys.exit("ncnn did not load the network")
    ends = [time.perf_counter()]
    for _ in range(INFERENCES):
        with net.create_extractor() as extractor:
            extractor.input("input", ncnn.Mat(network.input).clone())
            status, result = extractor.extract(network.blobs[-1])
            if status != 0:
                sys.exit(f"ncnn's inference returned {status}")
            values = np.array(result)
        ends.append(time.perf_counter())
    np.save(output, values)
    print(ends[-1] - start, np.diff(ends).min())
    net.clear()


if __name__ == "__main__":
    main(*sys.argv[1:])
