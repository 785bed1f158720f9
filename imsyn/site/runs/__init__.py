"""Beside checking: each run's trials are read once, for its views, its summary and its published data."""
