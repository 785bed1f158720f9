"""What made a trial: its code, its inputs and its environment."""
