"""Generated trees, run by the real Terragrunt and judged by tgdag.

scenario = scenarios.scenario(7)            # a seed gives a tree, a release and a command
files.write(scenario.tree, top)             # the tree, as a Git repository
real = binaries.run(scenario, top)          # Terragrunt, on a stub engine
"""
