"""Train the FCN-8s head on whole pictures, for VOC's 20 classes."""

import numpy as np
import torch

from pipelines.classes import VOC, VOID
from pipelines.segment import crops
from pipelines.segment.fcn import Fcn8s
from training import loop, masks, scenes
from training.windows import Pictures


def class_map(masked: masks.Masked) -> np.ndarray:
    classes = np.zeros(256, np.uint8)
    classes[1 : len(masked.objects) + 1] = crops.class_hints([thing.name for thing in masked.objects]).numpy()
    classes[VOID] = VOID
    return classes[masked.instances]


def main() -> None:
    options = masks.add_arguments(loop.arguments(__doc__, "fcn", steps=3000, batch=24)).parse_args()
    masked = masks.gather(options)
    store = Pictures([each.path for each in masked], [class_map(each) for each in masked])
    scenes.train(Fcn8s(), store, torch.ones(1 + len(VOC)), 384, options)


if __name__ == "__main__":
    main()
