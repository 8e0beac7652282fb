"""The questions one level down, inside a unit: its resources, its state and its providers."""
