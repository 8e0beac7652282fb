"""Terragrunt's rules for a run: what is queued, in which direction, and for how long."""
