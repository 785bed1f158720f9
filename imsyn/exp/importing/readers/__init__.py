"""A reader for each kind of source. Each has the members of `found.Reader`."""
