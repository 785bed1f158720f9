"""From an experiment to a run: planning, training, carrying on and verifying."""
