"""Takes the engine's files to a browser, and keeps them up to date."""
