"""From the Segment tab's controls to the pipeline's settings."""

import json

from components.page.request import Request
from components.tabs import taught
from components.tabs.drawn import as_rows
from pipelines.segment.settings import SegmentSettings


def settings(request: Request) -> SegmentSettings:
    weights = taught.if_switched_on(request) if request["model"] == "objects" else None
    boxes, removed = as_rows(request["boxes"]), json.dumps(request["removed"])
    return request.settings(SegmentSettings, boxes=boxes, removed=removed, weights=weights)
