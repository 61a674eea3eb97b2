"""DETR (Carion et al., 2020), for inference with facebook/detr-resnet-50's weights.

It needs neither anchors nor NMS. But its six decoder layers share the prediction heads, so one pass gives 600
candidates, whose duplicates show NMS at work. `rescaled` ranks them so that the last layer's answers win.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F

from pipelines import boxes, classes
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.classes import COCO
from pipelines.detect import two_sizes
from pipelines.detect.search import VIEW_SECONDS, Search
from pipelines.images import tensors
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls, models, resnet

REPO = "facebook/detr-resnet-50"
WIDTH, HEADS, LAYERS, QUERIES = 256, 8, 6, 100
TILE_SHORT_SIDE = 800  # DETR's usual
SHORT_SIDE, SMALL_SHORT_SIDE = 672, 416  # which together cost as much
STEADY_LAYERS, STEADINESS_POWER = 3, 0.3
LONGEST_RATIO = 1333 / 800
GLANCES_KEPT = 100
_IS_REAL = torch.tensor([name in classes.real(COCO) for name in COCO])


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q_proj, self.k_proj, self.v_proj, self.out_proj = (nn.Linear(WIDTH, WIDTH) for _ in range(4))

    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        dtype = self.q_proj.weight.dtype
        q, k, v = (
            project(x.to(dtype)).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for project, x in ((self.q_proj, query), (self.k_proj, key), (self.v_proj, value))
        )
        return self.out_proj(F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))


class Layer(nn.Module):
    """An encoder layer or, with attention to the encoder's `memory`, a decoder layer."""

    def __init__(self, decoding: bool) -> None:
        super().__init__()
        self.self_attn, self.self_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        if decoding:
            self.encoder_attn, self.encoder_attn_layer_norm = Attention(), nn.LayerNorm(WIDTH)
        self.fc1, self.fc2, self.final_layer_norm = nn.Linear(WIDTH, 2048), nn.Linear(2048, WIDTH), nn.LayerNorm(WIDTH)

    def forward(self, x: Tensor, position: Tensor, memory: tuple[Tensor, Tensor] | None = None) -> Tensor:
        placed = x + position
        x = self.self_attn_layer_norm(x + self.self_attn(placed, placed, x))
        if memory:
            x = self.encoder_attn_layer_norm(x + self.encoder_attn(x + position, *memory))
        return self.final_layer_norm(x + self.fc2(self.fc1(x.to(self.fc1.weight.dtype)).relu_()))


class Transformer(nn.Module):
    """From the backbone's last map to each decoder layer's class logits and boxes."""

    def __init__(self) -> None:
        super().__init__()
        self.input_projection = nn.Conv2d(2048, WIDTH, 1)
        self.query_position_embeddings = nn.Embedding(QUERIES, WIDTH)
        self.encoder = nn.ModuleList(Layer(decoding=False) for _ in range(LAYERS))
        self.decoder = nn.ModuleList(Layer(decoding=True) for _ in range(LAYERS))
        self.layernorm = nn.LayerNorm(WIDTH)
        self.class_labels_classifier = nn.Linear(WIDTH, len(COCO) + 1)
        self.bbox_predictor = nn.ModuleList([nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 4)])

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """(1, 2048, h, w) → (600, 92) logits and (600, 4) normalised corners, the last layer's last."""
        position = _sine_positions(*features.shape[-2:]).to(features.device)
        x = self.input_projection(features).flatten(2).transpose(1, 2).float()
        for layer in self.encoder:
            x = layer(x, position)
        memory, queries = (x + position, x), self.query_position_embeddings.weight[None]
        states = [torch.zeros_like(queries)]
        for layer in self.decoder:
            states.append(layer(states[-1], queries, memory))
        x = self.layernorm(torch.cat(states[1:], dim=1))[0]
        first, second, third = self.bbox_predictor
        box = third(second(first(x).relu()).relu()).sigmoid()
        return self.class_labels_classifier(x), boxes.corners(box[:, :2], box[:, 2:])


def _sine_positions(rows: int, columns: int) -> Tensor:
    """(1, rows·columns, 256): sines and cosines of each cell's row, then of its column."""
    periods = 10_000 ** (torch.arange(WIDTH // 4) / (WIDTH // 4))
    cells = torch.cartesian_prod(torch.arange(1, rows + 1) / rows, torch.arange(1, columns + 1) / columns)
    angles = 2 * math.pi * cells[:, :, None] / periods
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[None]


def plain_stages() -> nn.Sequential:
    """A new copy of the backbone, on the CPU."""
    weights = models.pretrained(REPO, "model.backbone.conv_encoder.model.")
    return resnet.folded_stages(resnet.build("resnet50", weights))


@models.model("DETR's ResNet-50")
def backbone() -> nn.Sequential:
    return device.frozen(resnet.fused(plain_stages()))


@models.model("DETR's ResNet-50 in full precision")
def exact_backbone() -> nn.Sequential:
    is_exact = device.precision() == torch.float32
    return backbone() if is_exact else device.frozen(resnet.fused(plain_stages()), torch.float32)


@models.model("DETR")
def transformer() -> Transformer:
    weights = {
        key.removeprefix("model.").replace(".layers.", ".").replace("decoder.layernorm", "layernorm"): value
        for key, value in models.pretrained(REPO).items()
        if ".backbone." not in key
    }
    with torch.device("meta"):
        network = Transformer()
    device.frozen(models.fill(network, weights), torch.float32)
    # Only the large products run in low precision: the sums, norms and heads decide where a box lands.
    for layer in (network.input_projection, *network.encoder.modules(), *network.decoder.modules()):
        if isinstance(layer, nn.Linear | nn.Conv2d):
            layer.to(device.precision())
    return network


MODELS, CLASSES = (backbone, transformer), COCO


def find(search: Search) -> list[Detections]:
    large, *tiles = detect(search.views())
    return [two_sizes.combine(large, large[-QUERIES:], glance(search.picture)), *tiles]


@gpu_calls.on_gpu(seconds=lambda images: VIEW_SECONDS * len(images))
def detect(images: Sequence[Image.Image]) -> list[Detections]:
    """For a whole picture and then any tiles of it, which are there for small objects. The boxes are normalised."""
    whole, *tiles = images
    return [at_size(whole, SHORT_SIDE), *(at_size(tile, TILE_SHORT_SIDE) for tile in tiles)]


@remembered(GLANCES_KEPT, key=lambda picture: (picture, device.current()), portable=True)
def glance(picture: Picture) -> Detections:
    """The last layer's answers at the small size, which take a quarter of the time. The boxes are normalised."""
    return small_pass(picture.rgb())


@gpu_calls.on_gpu(seconds=VIEW_SECONDS)
def small_pass(image: Image.Image) -> Detections:
    """It is mirrored, so that its mistakes are less like the large pass's."""
    found = at_size(ImageOps.mirror(image), SMALL_SHORT_SIDE)[-QUERIES:]
    return replace(found, boxes=boxes.mirrored(found.boxes))


@torch.inference_mode()
def at_size(image: Image.Image, short_side: int) -> Detections:
    """A candidate for each decoder layer and query, the last layer's last."""
    scale = min(short_side / min(image.size), short_side * LONGEST_RATIO / max(image.size))
    size = [max(32, round(length * scale)) for length in (image.height, image.width)]
    pixels = F.interpolate(tensors.as_bytes(image)[None], size, mode="bilinear", antialias=True)
    logits, corners = transformer()(backbone()(device.place(tensors.normalise(pixels.to(device.current()) / 255))))
    scores, labels = (logits.softmax(-1)[:, :-1].cpu() * _IS_REAL).max(-1)
    corners = corners.cpu().clamp(0, 1)
    return Detections(corners, rescaled(scores, corners), labels, COCO)


def rescaled(scores: Tensor, corners: Tensor) -> Tensor:
    """A query's earlier answers rank just below its last. One whose box has not settled loses a little."""
    by_layer, answers = scores.view(LAYERS, QUERIES), corners.view(LAYERS, QUERIES, 1, 4)
    earlier = torch.arange(LAYERS - 1, -1, -1)[:, None]
    steadiness = boxes.iou(answers[-1 - STEADY_LAYERS : -1], answers[-1:]).mean(0).flatten()
    return (by_layer.minimum(by_layer[-1]) * (1 - 0.002 * earlier) * steadiness**STEADINESS_POWER).flatten()
