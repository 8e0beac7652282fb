# A unit.
