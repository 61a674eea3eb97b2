"""Train the street DeconvNet's decoder on CamVid's train and val splits."""

from pathlib import Path

import torch

from pipelines.classes import STREET
from pipelines.segment import deconvnet
from training import datasets, loop, scenes
from training.windows import Pictures


def main() -> None:
    parser = loop.arguments(__doc__, "street", steps=5000, batch=16)
    parser.add_argument("camvid", type=Path, help="a folder in SegNet's layout: train, trainannot, val, ...")
    options = parser.parse_args()
    frames, label_maps = zip(
        *datasets.camvid(options.camvid, "train"), *datasets.camvid(options.camvid, "val"), strict=True
    )
    weights = torch.tensor([0.05 if name == "void" else 1.0 for name in STREET])  # void is never the right answer
    scenes.train(deconvnet.Decoder(deconvnet.STREET), Pictures(frames, label_maps), weights, 320, options)


if __name__ == "__main__":
    main()
