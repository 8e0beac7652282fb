"""Output formats. None knows any command."""
