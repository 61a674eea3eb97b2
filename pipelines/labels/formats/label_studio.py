"""Label Studio's own exports, JSON and JSON-MIN. Coordinates are percentages of the picture."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pipelines.errors import LabError
from pipelines.labels.formats import shapes
from pipelines.labels.record import Annotation, LabelFile, LabelledImage, class_name, stated_size
from pipelines.uploads.notes import Notes

NAME = "Label Studio"
Fields = Mapping[str, Any]


def read(tasks: Sequence[Fields], notes: Notes) -> LabelFile:
    images = []
    for number, task in enumerate(tasks, 1):
        try:
            data = task.get("data", task)
            file = data.get("image") or next(value for value in data.values() if isinstance(value, str))
            regions = [region for region in _regions(task, notes) if "original_width" in region]
            drawn = [_annotation(region) for region in regions]
            size = stated_size(regions[0]["original_width"], regions[0]["original_height"]) if regions else None
            id = int(task["id"]) if "id" in task else None
        except (LookupError, TypeError, ValueError, AttributeError, StopIteration) as error:
            raise LabError(f"Task {number:,} is not a picture with regions, as Label Studio exports them.") from error
        notes.count(shapes.WITHOUT_AREA, drawn.count(None))
        images.append(LabelledImage(str(file), size, [each for each in drawn if each], id))
    return LabelFile(NAME, images)


def _regions(task: Fields, notes: Notes) -> Iterator[Fields]:
    if "data" not in task:  # JSON-MIN lists them under their control's name
        lists = (value for value in task.values() if isinstance(value, list))
        yield from (region for regions in lists for region in regions if isinstance(region, dict))
        return
    submitted = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    if len(submitted) > 1:
        notes.count("Tasks with several annotations, of which the last was read")
    # A region and its label are two results with one id when the label has a control of its own.
    by_id: dict[object, Fields] = {}
    for index, result in enumerate(submitted[-1]["result"] if submitted else []):
        key = result.get("id", index)
        by_id[key] = {**by_id.get(key, {}), **result, **result.get("value", {})}
    yield from by_id.values()


def _annotation(region: Fields) -> Annotation | None:
    labels = next((value for key, value in region.items() if key.endswith("labels") and value), [""])
    name, across, down = class_name(labels[0]), region["original_width"] / 100, region["original_height"] / 100
    if "points" in region:
        return shapes.polygon(name, [value for x, y in region["points"] for value in (x * across, y * down)])
    if "radiusX" in region:
        centre, radii = (
            (region["x"] * across, region["y"] * down),
            (region["radiusX"] * across, region["radiusY"] * down),
        )
        return shapes.ellipse(name, centre, radii, region.get("rotation") or 0)
    if "height" in region:
        left, top = region["x"] * across, region["y"] * down
        box = left, top, left + region["width"] * across, top + region["height"] * down
        return shapes.rectangle(name, box, region.get("rotation") or 0, (left, top))
    return None
