"""Object detection: the detectors, non-maximum suppression and exports."""
