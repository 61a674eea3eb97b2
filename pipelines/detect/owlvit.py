"""OWL-ViT (Minderer et al., 2022): detection by typed prompts. The picture's features don't depend on them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2.functional import normalize

from pipelines import limits
from pipelines.boxes import Detections, corners
from pipelines.cache import remembered
from pipelines.detect.search import VIEW_SECONDS, Search
from pipelines.errors import LabError
from pipelines.images import tensors
from pipelines.networks import device, gpu_calls, models
from pipelines.settings import quote

REPO, SIDE, PROMPT_TOKENS = "google/owlvit-base-patch32", 768, 16
CLIP_MEAN, CLIP_STD = [0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]


@dataclass(frozen=True)
class Patches:
    """One box for each of the picture's 576 patches, and what a prompt is compared with."""

    boxes: Tensor
    embeddings: Tensor  # unit length
    shift: Tensor
    scale: Tensor


@models.model("OWL-ViT")
def network() -> Any:
    from transformers import OwlViTForObjectDetection  # here, since importing it takes seconds

    models.hub_file(REPO, "config.json")
    models.pretrained(REPO, "box_head.")  # fetches the weights, and proves that they are whole
    return on_device(OwlViTForObjectDetection.from_pretrained(models.hub_file(REPO).parent))


def on_device(owl: Any) -> Any:
    """Only the picture encoder runs in low precision."""
    device.frozen(owl, torch.float32).owlvit.vision_model.to(device.precision())
    return owl


@models.model("OWL-ViT's vocabulary")
def tokenizer() -> Callable[..., Any]:
    from transformers import CLIPTokenizer

    files = [models.hub_file(REPO, name) for name in ("vocab.json", "merges.txt", "tokenizer_config.json")]
    return CLIPTokenizer.from_pretrained(files[0].parent)


MODELS = tokenizer, network


def find(search: Search) -> list[Detections]:
    queries = _queries(search.prompts, device.current())
    views = _patches(replace(search, prompts=()), device.current())
    return [score(patches, queries, search.prompts) for patches in views]


@remembered(100, portable=True)
def _queries(prompts: tuple[str, ...], _: torch.device) -> Tensor:
    return embed(prompts)


@remembered(100 * limits.MB, weigh=lambda views: sum(patches.embeddings.nbytes for patches in views), portable=True)
def _patches(search: Search, _: torch.device) -> list[Patches]:
    return encode(search.views())


def parse_prompts(text: str) -> tuple[str, ...]:
    prompts = tuple(dict.fromkeys(filter(None, (" ".join(part.split()) for part in re.split(r"[,;\n，、]", text)))))
    if not 1 <= len(prompts) <= limits.PROMPTS:
        raise LabError(f"Type 1 to {limits.PROMPTS} things to find, with commas between them.")
    for prompt in prompts:
        if len(tokenizer()(prompt).input_ids) > PROMPT_TOKENS:
            raise LabError(f"The prompt {quote(prompt)} is too long for OWL-ViT; keep it to about ten words.")
    return prompts


@gpu_calls.on_gpu(seconds=lambda images: VIEW_SECONDS * len(images))
@torch.inference_mode()
def encode(images: Sequence[Image.Image]) -> list[Patches]:
    owl, encoded = network(), []
    for image in images:
        pixels = normalize(tensors.as_batch(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)), CLIP_MEAN, CLIP_STD)
        vision = owl.owlvit.vision_model
        tokens = vision.post_layernorm(vision(device.place(pixels))[0]).float()
        features = owl.layer_norm(tokens[:, 1:] * tokens[:, :1])
        box, head = owl.box_predictor(features, features.unflatten(1, (SIDE // 32, -1)))[0], owl.class_head
        parts = (
            F.normalize(head.dense0(features), dim=-1),
            head.logit_shift(features),
            F.elu(head.logit_scale(features)) + 1,
        )
        encoded.append(Patches(corners(box[:, :2], box[:, 2:]).cpu(), *(part[0].cpu() for part in parts)))
    return encoded


@gpu_calls.on_gpu(seconds=0.2)
@torch.inference_mode()
def embed(prompts: Sequence[str]) -> Tensor:
    tokens = tokenizer()(list(prompts), padding=True, return_tensors="pt").to(device.current())
    clip = network().owlvit
    return F.normalize(clip.text_projection(clip.text_model(**tokens)[1]), dim=-1).cpu()


def score(patches: Patches, queries: Tensor, prompts: tuple[str, ...]) -> Detections:
    """Each patch's box, normalised, under the prompt that suits it best."""
    logits, classes = ((patches.embeddings @ queries.T + patches.shift) * patches.scale).max(-1)
    return Detections(patches.boxes, logits.sigmoid(), classes, prompts)
