"""Compare every pipeline on CUDA with its full-precision CPU result, and time it. Needs neither gradio nor a network.

A pretrained model that is not on this machine is replaced by seeded random weights.
"""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

os.environ["HF_HUB_OFFLINE"] = "1"

import torch
import torchvision
from PIL import Image
from torch import Tensor, nn

from benchmarks import plain_style
from benchmarks.measuring import timed
from pipelines import overview
from pipelines.anchors import grid, labelling
from pipelines.boxes import Detections
from pipelines.cutout import hiera, sam, sam_decoder
from pipelines.detect import detr, owlvit, ssd
from pipelines.errors import LabError
from pipelines.finetune import folders
from pipelines.finetune.settings import TuneSettings
from pipelines.finetune.training import fine_tune
from pipelines.images import tensors
from pipelines.images.pictures import open_picture
from pipelines.networks import device, models, vgg
from pipelines.segment import comparison, deconvnet, inside, objects, street
from pipelines.style import enlarging, losses, sources, textures
from pipelines.style.descent import Descent
from pipelines.style.settings import StyleSettings
from pipelines.style.transfer import Frame, transfer
from pipelines.teach import collection, pace, splitting, training, views
from pipelines.teach.settings import Plan, TeachSettings

PHOTO = open_picture(models.ASSETS / "photos/horses.jpg")
PAINTING = open_picture(models.ASSETS / "styles/starry_night.jpg")
HORSES = Detections.of([[120, 225, 530, 575], [330, 240, 605, 575], [585, 250, 910, 580]], ["horse"] * 3)
_read_pretrained, _load_sam = models.pretrained, sam.network


def pretrained_or_random(repo: str, prefix: str = "") -> dict[str, Tensor]:
    try:
        return _read_pretrained(repo, prefix)
    except LabError:
        torch.manual_seed(0)
    if "vgg" in repo:
        network: nn.Module = vgg.Vgg().features
        for layer in network.children():
            nn.init.kaiming_normal_(layer.get_parameter("weight"))
        return network.state_dict()
    if repo == detr.REPO and not prefix:
        return detr.Transformer().state_dict()
    network = torchvision.models.get_model("resnet18" if "resnet18" in repo else "resnet50")
    for name, weight in network.named_parameters():
        if name.endswith("bn3.weight"):
            nn.init.constant_(weight, 0.2)  # keeps the activations of a trained network's size
    return network.state_dict()


def random_owlvit() -> Any:
    from transformers import OwlViTConfig, OwlViTForObjectDetection

    torch.manual_seed(0)
    return owlvit.on_device(OwlViTForObjectDetection(OwlViTConfig()))


def sam_or_random() -> sam.Sam:
    try:
        return _load_sam()
    except (LabError, KeyError):  # the second for weights that `pretrained_or_random` has made up
        torch.manual_seed(0)
        encoder, prompter = hiera.Encoder(), sam_decoder.PromptEncoder()
        for name, weight in (*encoder.named_parameters(), *prompter.named_parameters()):
            if "pos" in name:  # these are built empty
                nn.init.normal_(weight, std=0.02)
        return sam.Sam(device.frozen(encoder), prompter, sam_decoder.MaskDecoder())


def fixed_tokens(prompts: list[str], **_: object) -> Any:
    from transformers import BatchEncoding

    return BatchEncoding({"input_ids": torch.tensor([[49406, 4558, 49407]] * len(prompts))})


def stylize(size: int, quality: str = "standard") -> Frame:
    return list(transfer(PHOTO, [PAINTING], StyleSettings(size=size, quality=quality)))[-1]


def mean_colours(image: Image.Image) -> Tensor:
    """Rounding sends an optimiser another way, so only a picture's broad colours can be compared."""
    return tensors.as_bytes(image.resize((2, 2), Image.Resampling.BOX))


def enlarged() -> Tensor:
    palette, settings = sources.palette_of([PAINTING], 0), StyleSettings()
    return tensors.as_bytes(list(enlarging.enlarge(PHOTO, palette, settings, PHOTO.rgb(512), 1024))[-1].image.reduce(4))


def overview_draft() -> Tensor:
    *_, draft = overview.looks(PHOTO, PAINTING, StyleSettings(size=288, quality="draft"), None)
    assert isinstance(draft, Frame)
    return mean_colours(draft.image)


def style_gradient() -> Tensor:
    """On CUDA, a few more steps also prove that none waits for the device."""
    pixels = tensors.as_batch(PHOTO.rgb(256)).contiguous()
    targets = losses.Targets.of(vgg.vgg16(), pixels, [(tensors.as_batch(PAINTING.rgb(256)), 1.0)])
    descent, gradients = Descent(pixels, 0.02), []
    for step in range(4):
        if device.is_gpu():
            torch.cuda.set_sync_debug_mode("error" if 0 < step < 3 else "default")
        loss = losses.terms(vgg.vgg16(), at := descent.pixels.detach().requires_grad_(), targets).sum()
        gradients.append(torch.autograd.grad(loss, at)[0].contiguous())
        descent.step(loss.detach(), gradients[-1].clone())
    return gradients[0]


def owlvit_scores() -> Tensor:
    (patches,) = owlvit.encode([PHOTO.rgb()])
    return torch.cat([patches.embeddings, owlvit.embed(["horse"])])


def tuned_chances() -> Tensor:
    examples = folders.read(folders.Sources(models.ASSETS / "emoji-classes.zip"), 0)
    return torch.as_tensor(list(fine_tune(examples, TuneSettings(epochs=3, rate=0.002)))[-1].probabilities)


def taught_scores() -> Tensor:
    """With the last stage and a second look, on a few of the example's pictures."""
    plan = Plan(4, 2, 20, 1, 4, trains_last_stage=True)
    images = collection.labelled(collection.read([models.ASSETS / "blood-cells.zip"]), {}, {}).images
    with patch.object(pace, "plan_for", lambda _: plan), patch.multiple(training, CONFUSED=0, LEAST_LOOK_GAIN=-1):
        *_, last = training.teach(split := splitting.split(images, plan, 0), TeachSettings())
    assert last.detector
    return last.detector.detect([views.opened(split.held_out[0], tiled=False)])[0].scores


@torch.inference_mode()
def object_masks() -> Tensor:
    objects.mask_logits(PHOTO.rgb(), PHOTO.size, HORSES[:1])  # timed too, but in bf16 it also averages a mirrored pass
    pixels, hints = objects.inputs(PHOTO.rgb(), PHOTO.size, HORSES[:1])
    return deconvnet.for_objects()(device.place(pixels), hints)


def anchor_overlaps() -> Tensor:
    anchors, truth = grid.multiscale(grid.SSD300_LEVELS, "ssd300"), HORSES.boxes / torch.tensor(PHOTO.size * 2)
    return labelling.match(anchors.to(device.current()), truth.to(device.current())).iou


@dataclass(frozen=True)
class Check:
    run: Callable[[], Any]
    tolerance: float = 0.05  # of ‖CUDA − CPU‖/‖CPU‖; bf16 rounds each layer at about 0.004


CHECKS = {
    "Anchor labelling": Check(anchor_overlaps, 1e-4),
    "DETR": Check(lambda: detr.detect([PHOTO.rgb()])[0].boxes),
    "DETR, its small pass": Check(lambda: detr.small_pass(PHOTO.rgb()).boxes),
    "SSD": Check(lambda: ssd.detect([PHOTO.rgb()])[0].scores),
    "OWL-ViT": Check(owlvit_scores),
    "Style gradient": Check(style_gradient, 0.35),  # rounding moves some of the pooling's maxima
    "Style losses at the end, 256 px": Check(lambda: stylize(256).losses[-1], 0.15),
    "DeconvNet, objects": Check(object_masks),
    "DeconvNet, street": Check(lambda: street._logits(PHOTO.rgb())),
    "DeconvNet, inside": Check(
        lambda: tensors.as_bytes(inside.look(PHOTO.rgb(), PHOTO.size, HORSES[:1]).layers[-1].image), 0.1
    ),
    "FCN-8s": Check(lambda: comparison._fcn_probabilities(PHOTO.rgb())),
    "SAM's encoder": Check(lambda: sam.embed(PHOTO.rgb().resize((1024, 672))).coarse, 0.1),
    "Enlarging to 1024 px": Check(enlarged, 0.1),
    "A layer's texture": Check(lambda: mean_colours(textures._grown(PAINTING)["relu2_1"]), 0.1),
    "Overview, its draft": Check(overview_draft, 0.2),
    "Fine-tune": Check(tuned_chances),
    "Teaching, a GPU's plan": Check(taught_scores, 0.2),
}


def compare(name: str, check: Check, target: str) -> bool:
    device.choose("cpu")
    with patch.object(device, "precision", lambda: torch.float32):
        expected = torch.as_tensor(check.run()).double()
    device.choose(target)
    check.run()
    result, seconds = timed(lambda: torch.as_tensor(check.run()).cpu())
    error = float((result.double() - expected).norm() / expected.norm())
    print(
        f"{name:34} error {error:7.4f}  {1000 * seconds:7.0f} ms  {'ok' if error <= check.tolerance else 'FAILED'}",
        flush=True,
    )
    return error <= check.tolerance


def time_style() -> None:
    pair = PHOTO.rgb(), PAINTING.rgb()

    def distances(result: Image.Image) -> str:
        return "content {:.3f}, style {:.3f}".format(*plain_style.score(result, *pair, "cuda"))

    plain_style.stylize(*pair, "cuda", evaluations=3)
    plain, seconds = timed(lambda: plain_style.stylize(*pair, "cuda"))
    print(f"Plain style transfer, 512 px: {seconds:.2f} s, {distances(plain)}")
    for size in (512, 1024, 2048):
        first, second = stylize(size), stylize(size)
        times = f"{first.seconds:.2f} s, then {second.seconds:.2f} s"
        print(f"Ours, {size} px: {times}, {distances(second.image)}, repeatable: {first.image == second.image}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cpu only tries the command out")
    target = parser.parse_args().device
    try:
        device.choose(target)
    except LabError as error:
        sys.exit(str(error))
    print(f"{device.describe()}, torch {torch.__version__}")
    with ExitStack() as stack:
        stack.enter_context(patch.object(models, "pretrained", pretrained_or_random))
        stack.enter_context(patch.object(owlvit, "network", models.Model("OWL-ViT", random_owlvit)))
        stack.enter_context(patch.object(sam, "network", models.Model("SAM", sam_or_random)))
        stack.enter_context(patch.object(owlvit, "tokenizer", lambda: fixed_tokens))
        passed = [compare(name, check, target) for name, check in CHECKS.items()]
        if device.is_gpu():
            time_style()
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
