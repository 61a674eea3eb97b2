"""Classification, and fine-tuning a classifier on the visitor's classes."""
