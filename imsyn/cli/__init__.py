"""The two commands: arguments in, messages out."""
