"""Augmentation recipes on torchvision's transforms.v2."""
