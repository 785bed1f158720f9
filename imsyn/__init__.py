"""Turns experiments into a lab notebook that a reader can check."""
