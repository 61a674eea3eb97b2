"""Generative adversarial networks: a 2-D one and a DCGAN."""
