"""Reading labelled data: COCO, VOC and YOLO files."""
