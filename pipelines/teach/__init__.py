"""Teaching a detector new classes from a few labelled pictures."""
