"""The second phase: all that a page names is found, worked out and checked."""
