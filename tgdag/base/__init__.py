"""Files, text, paths, limits and diagnostics: what every other package stands on."""
