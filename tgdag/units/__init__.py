"""The walk, stacks, and the one account of each unit."""
