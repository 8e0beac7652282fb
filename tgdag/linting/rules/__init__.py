"""One module per rule. Each has a `RULE`, which `tgdag.linting.catalog` lists."""
