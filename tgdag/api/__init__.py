"""The functions of the public API that join independent packages."""
