"""Readers of OpenTofu's and Terraform's own files: modules, graphs, plans, states and logs."""
