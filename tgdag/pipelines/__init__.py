"""Pipelines that spread a run over CI machines without losing its order."""
