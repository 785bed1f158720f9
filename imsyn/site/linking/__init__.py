"""The third phase: what follows from all the pages' references together."""
