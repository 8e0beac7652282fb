"""Which units a change touches, and why."""
