"""What every part needs: problems, files, YAML, git and the notebook's root."""
