"""One module per rule. Each has a `RULE`, which `tgdag.lint.catalog` lists."""
