"""The run folder: its schemas, reading it, and its one writer."""
