"""Takes the engine's files to a folder, and from there to a remote."""
