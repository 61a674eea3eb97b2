"""What a visitor chooses for reading and writing labels."""

from pipelines.settings import Choice, Text

FORMAT = Choice("Format", "coco", {"coco": "COCO", "yolo": "YOLO", "voc": "VOC"})
MASK_FORM = Choice("Masks in COCO files", "polygons", {"polygons": "Polygons", "rle": "Exact RLE"})
SIZE = Text("Picture size, for labels without pictures", "", 40)
