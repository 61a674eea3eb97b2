"""Every detector behind one interface. The network runs once per picture; thresholds come afterwards."""

from PIL import Image

from pipelines import limits
from pipelines.boxes import Detections
from pipelines.cache import remembered
from pipelines.detect import owlvit, ssd, suppression, tiling
from pipelines.detect.search import Search
from pipelines.detect.settings import DetectSettings
from pipelines.images.pictures import Picture
from pipelines.networks import device, gpu_calls


def detect(picture: Picture, settings: DetectSettings) -> Detections:
    return kept(candidates(picture, settings), settings)


def detect_frame(frame: Image.Image, settings: DetectSettings) -> Detections:
    """The SSD or a taught detector on a camera frame, which is not remembered."""
    is_tiled = settings.weights and settings.weights.about.tiled
    found = (settings.weights or ssd).detect(tiling.cut(frame, frame.size) if is_tiled else [frame])
    return kept(tiling.combine(found, frame.size), settings)


def candidates(picture: Picture, settings: DetectSettings) -> Detections:
    """Everything that the detector proposes, best first, before any threshold."""
    return _candidates(settings, Search(picture, settings.is_tiled, _prompts(settings)))


def kept(found: Detections, settings: DetectSettings) -> Detections:
    return suppression.survivors(found, settings.score, settings.iou, settings.method, settings.per_class)


def class_names(settings: DetectSettings) -> tuple[str, ...]:
    """The `names` of the detector's candidates."""
    return _prompts(settings) or settings.detector.CLASSES


def origins(found: Detections, size: tuple[int, int], settings: DetectSettings) -> list[ssd.Origin]:
    return ssd.origins(found, size, settings.weights.about.levels if settings.weights else ssd.LEVELS)


def load(settings: DetectSettings) -> None:
    for network in settings.detector.MODELS:
        network()


def _prompts(settings: DetectSettings) -> tuple[str, ...]:
    return owlvit.parse_prompts(settings.prompts) if settings.takes_prompts else ()


@remembered(
    limits.CANDIDATE_CACHE_BYTES,
    weigh=lambda found: 3000 + 32 * len(found),
    key=lambda settings, search: (str(settings.weights or settings.model), search, device.current()),
    portable=True,
)
@gpu_calls.one_call(lambda _, search: search.gpu_seconds)
def _candidates(settings: DetectSettings, search: Search) -> Detections:
    load(settings)
    return tiling.combine(settings.detector.find(search), search.picture.size)
