"""Timings beside the peers. See docs/benchmarks.md."""
