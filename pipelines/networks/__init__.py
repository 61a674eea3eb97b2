"""What the networks share: the device, loading weights, backbones and seeds."""
