"""Data sets: one reader for whatever visitors bring, and a writer for each format of the field."""
