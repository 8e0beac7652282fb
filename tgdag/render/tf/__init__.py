"""The outputs of the `tf` commands."""
