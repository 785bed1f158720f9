"""The images in a run's folder."""
