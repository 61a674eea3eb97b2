"""A taught detector as one ONNX file, with its backbone, its threshold and NMS."""

import json
from pathlib import Path

import torch
from torch import Tensor, nn
from torchvision.ops import nms

from pipelines.detect import detr
from pipelines.detect.settings import DetectSettings
from pipelines.teach import network
from pipelines.teach.detector import VERSION, TaughtDetector

USE = (
    f"The input is the upright RGB picture, resized bicubically to {network.SIDE}x{network.SIDE}. "
    "The outputs are corners as fractions of the picture, scores, and indices into the metadata's classes, best first."
)


class _Whole(nn.Module):
    def __init__(self, detector: TaughtDetector) -> None:
        super().__init__()
        self.network = network.Network(detr.plain_stages(), detector.learned(), detector.about.levels)
        self.score = detector.about.score

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        corners, scores, classes, _ = self.network(pixels)
        corners = corners.clamp(0, 1)
        kept = nms(corners + 2 * classes[:, None], scores, DetectSettings.iou)  # shifted so that classes never overlap
        kept = kept[scores[kept] >= self.score]
        return corners[kept], scores[kept], classes[kept]


def save_onnx(detector: TaughtDetector, path: Path) -> Path:
    """torch's exporter patches torch while it runs, so a server calls this in a process of its own."""
    pixels = torch.zeros(network.SIDE, network.SIDE, 3, dtype=torch.uint8)
    whole = _Whole(detector).eval().requires_grad_(False)
    whole(pixels)  # which makes the constants that it keeps, before the exporter could make stand-ins for them
    program = torch.onnx.export(
        whole, (pixels,), input_names=["pixels"], output_names=["boxes", "scores", "classes"], verbose=False
    )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    about = {"classes": detector.CLASSES, "score": detector.about.score, "tiled": detector.about.tiled}
    program.model.metadata_props.update({name: json.dumps(value) for name, value in about.items()}, version=VERSION)
    program.model.doc_string = USE
    program.save(path, external_data=False)
    return path
