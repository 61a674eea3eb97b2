"""Train the DCGAN on any folder of pictures. Beside the weights it writes snapshots and a sheet of the pictures."""

from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.utils import make_grid

from pipelines.errors import LabError
from pipelines.gan import dcgan
from pipelines.images import pictures, tensors
from pipelines.networks import device
from training import loop
from training.windows import uniform

SNAPSHOT_STEPS = (0, 850, 3000, 8000, 19_000)
SNAPSHOT_SAMPLES, SHEET_PICTURES = 12, 4096


def read_folder(folder: Path) -> Tensor:
    """(N, 3, 64, 64) in [-1, 1], cropped to the middle square."""
    sprites = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in pictures.SUFFIXES):
        try:
            image = pictures.over_white(pictures.decode(path, 512))
        except LabError as error:
            print(f"Skipped {path}: {error}")
            continue
        sprites.append(tensors.as_bytes(ImageOps.fit(image, (dcgan.SIDE, dcgan.SIDE), Image.Resampling.LANCZOS)))
    if not sprites:
        raise SystemExit(f"There are no pictures in {folder}.")
    return torch.stack(sprites).to(device.current()) / 127.5 - 1


def disguise(x: Tensor) -> Tensor:
    """DiffAugment (Zhao et al., 2020): random colour and shift for real and fake alike, against memorising."""
    count = len(x)
    x = x.mean(1, keepdim=True).lerp(x, uniform(0.5, 1.5, count, 1, 1, 1))
    x = x * uniform(0.7, 1.3, count, 1, 1, 1) + uniform(-0.3, 0.3, count, 1, 1, 1)
    shift = uniform(-6, 6, count, 2, 1).round() * 2 / dcgan.SIDE
    theta = torch.cat([torch.eye(2, device=x.device).expand(count, 2, 2), shift], dim=2)
    return F.grid_sample(x, F.affine_grid(theta, list(x.shape), False), "nearest", align_corners=False)


def save_sheet(sprites: Tensor, columns: int, path: Path) -> None:
    tensors.as_image(make_grid((sprites + 1) / 2, columns, padding=0, pad_value=1)).save(path, quality=88)


def main() -> None:
    parser = loop.arguments(__doc__, "dcgan", steps=40_000, batch=64)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    real, count, out = read_folder(options.folder), options.batch, options.out
    generator, critic = loop.on_device(dcgan.generator()), loop.on_device(dcgan.discriminator())
    average = loop.running_average(generator, 0.998)
    generator_step, critic_step = (
        torch.optim.Adam(network.parameters(), rate, betas=(0.5, 0.999), fused=device.is_gpu())
        for network, rate in ((generator, 2e-4), (critic, 4e-4))
    )
    torch.set_float32_matmul_precision("high")
    run = loop.Run(options, generator=generator, critic=critic, average=average, g=generator_step, d=critic_step)
    fixed = torch.randn(SNAPSHOT_SAMPLES, dcgan.LATENTS, generator=torch.Generator().manual_seed(0)).to(real.device)
    snapshots = out.with_name(f"{out.stem}-snapshots")
    snapshots.mkdir(exist_ok=True)

    def snapshot(network: nn.Module) -> None:
        with torch.no_grad():
            save_sheet(network(fixed), SNAPSHOT_SAMPLES, snapshots / f"{run.step:06d}.webp")

    for _ in run:
        if run.step in SNAPSHOT_STEPS:
            snapshot(generator)
        fake = generator(torch.randn(count, dcgan.LATENTS, device=real.device))
        batch = real[torch.randint(len(real), (count,), device=real.device)]
        on_real, on_fake = critic(disguise(torch.cat([batch, fake.detach()]))).chunk(2)
        critic_loss = (1 - on_real).relu().mean() + (1 + on_fake).relu().mean()
        critic_step.zero_grad()
        critic_loss.backward()
        critic_step.step()
        generator_loss = -critic(disguise(fake)).mean()
        generator_step.zero_grad()
        generator_loss.backward(inputs=list(generator.parameters()))
        generator_step.step()
        average.update_parameters(generator)
        run.log(generator=generator_loss, discriminator=critic_loss)
    # Averaged weights need batch statistics of their own.
    torch.optim.swa_utils.update_bn(torch.randn(30, count, dcgan.LATENTS, device=real.device), average.module)
    snapshot(average.module.eval())
    run.write(average.module)
    kept = real[:SHEET_PICTURES]
    columns = round(len(kept) ** 0.5)
    save_sheet(torch.cat([kept, kept[: -len(kept) % columns]]), columns, out.with_name(f"{out.stem}-pictures.webp"))


if __name__ == "__main__":
    main()
