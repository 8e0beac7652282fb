"""Data to text, one module per command's output. Nothing here prints."""
