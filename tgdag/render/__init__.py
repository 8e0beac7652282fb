"""Data to text, one module per output format. Nothing here prints."""
