"""The first phase: each source is read on its own."""
