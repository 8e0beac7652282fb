"""From files to units: the walk, includes, Terragrunt's functions, edges, stacks and reads."""
