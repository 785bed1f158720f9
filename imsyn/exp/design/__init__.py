"""What to run: experiment.yaml, read into arms, points and seeds."""
