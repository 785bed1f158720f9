"""Markdown to blocks, references and provenance."""
