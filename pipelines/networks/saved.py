"""The model files that visitors save and bring back."""

from pathlib import Path

from safetensors import SafetensorError
from torch import Tensor

from pipelines import limits
from pipelines.errors import LabError, MissingFileError
from pipelines.networks import models
from pipelines.settings import quote

CLASSIFIER, DETECTOR = "visionlab-classifier", "visionlab-detector"
NOT_WHOLE = "The file is not a whole model saved by the Fine-tune tab."
_NOUNS = {CLASSIFIER: "classifier", DETECTOR: "detector"}


def read(path: Path, format: str, version: str) -> tuple[dict[str, Tensor], dict[str, str]]:
    """Its finite weights, and its metadata."""
    if not path.is_file():
        raise MissingFileError(path)
    if path.stat().st_size > limits.MODEL_FILE_BYTES:
        raise LabError(f"The file is over the limit of {limits.MODEL_FILE_BYTES // limits.MB} MB for a model.")
    try:
        weights, about = models.read_weights(path)
        is_finite = all(weight.isfinite().all() for weight in weights.values())
    except (SafetensorError, RuntimeError) as error:
        raise LabError(NOT_WHOLE) from error
    if about.get("format") not in _NOUNS or not is_finite:
        raise LabError(NOT_WHOLE)
    if about["format"] != format:
        raise LabError(f"The file holds a {_NOUNS[about['format']]}, and a {_NOUNS[format]} is needed here.")
    if about.get("version") != version:
        raise LabError(
            f"This release reads models of version {version}, and this one has {quote(about.get('version'))}."
        )
    return weights, about
