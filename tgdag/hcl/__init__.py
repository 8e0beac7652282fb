"""HCL: the outline of a file, expressions on demand, and their evaluation."""
