"""Running trials again from their pinned commit, and saying what was seen."""
