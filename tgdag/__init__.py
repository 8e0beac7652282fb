"""Dependency graphs, run predictions and log checks for Terragrunt live trees."""
