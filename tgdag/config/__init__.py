"""Evaluating one configuration: its includes, Terragrunt's functions and the files read."""
