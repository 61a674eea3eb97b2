"""Anchor boxes: laying them out, labelling them and fitting them to data."""
