"""Defects of a tree that can be found before any run."""
