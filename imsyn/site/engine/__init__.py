"""Runs steps, records what each one read, and runs it again when that changes. It knows nothing of pages."""
