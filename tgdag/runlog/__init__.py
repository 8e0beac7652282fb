"""Captured runs: reading logs and reports, and judging them against the graph."""
