"""Pictures of the graph and of a run: SVG, and pages that work offline."""
