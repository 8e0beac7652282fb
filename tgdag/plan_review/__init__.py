"""One summary and gate over the plans of a tree's units."""
