"""Checkpoints with synthetic weights, for any test that needs ObjectRelator."""

from benchmarks.objectrelator_weights import TINY, write_synthetic


def write_tiny(folder):
    """Write a checkpoint of 0.4 MB, with a tokenizer, and return its folder. Nothing is downloaded."""
    return write_synthetic(folder, TINY)
