"""Plans and runs trials, draws figures and imports results. Writes run folders."""
