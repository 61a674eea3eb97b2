"""Neural style transfer (Gatys et al.)."""
