"""Selections, expressions and tests. It finds runs by name, and knows nothing of pages."""
