"""Dispatching named nodes under a limit, and judging observed runs against their graph."""
