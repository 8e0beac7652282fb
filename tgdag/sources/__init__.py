"""Source addresses, and the local copies of remote ones."""
