"""transformers' stock SAM 2.1 tiny, in its default fp32, as its documentation uses it."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import Sam2Model, Sam2Processor

from pipelines.cutout.sam import REPO


@functools.cache
def parts() -> tuple[Any, Any]:
    return Sam2Processor.from_pretrained(REPO), Sam2Model.from_pretrained(REPO)


@torch.inference_mode()
def masks(image: Image.Image, boxes: Sequence[Sequence[float]]) -> np.ndarray:
    """(N, H, W). It is asked for one mask a box, which scores higher than its best of three."""
    processor, model = parts()
    inputs = processor(images=image, input_boxes=[[list(box) for box in boxes]], return_tensors="pt")
    output = model(**inputs, multimask_output=False)
    return processor.post_process_masks(output.pred_masks, inputs["original_sizes"])[0][:, 0].numpy()
