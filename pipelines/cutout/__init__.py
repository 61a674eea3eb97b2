"""Cut-outs: choosing objects with SAM 2.1, and matting their edges."""
