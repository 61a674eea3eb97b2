"""Serving many visitors from one process: launching, files, kept results and how work is run."""
