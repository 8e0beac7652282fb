"""The unit graph: selection, order, cycles and paths."""
