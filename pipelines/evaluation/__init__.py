"""Scoring detections against a set's labels, at every setting of the two thresholds."""
