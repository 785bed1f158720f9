"""The run folder: its schemas, reading, writing, statistics and checks."""
