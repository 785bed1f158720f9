"""The last phase: views of what was found, and the templates that turn them into files."""
