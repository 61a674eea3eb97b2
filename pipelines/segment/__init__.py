"""Segmentation with DeconvNet (Noh, Hong and Han, 2015)."""
