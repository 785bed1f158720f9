"""What a trial runs: a function or a command, and the `Trial` that it reports to."""
