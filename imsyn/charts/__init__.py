"""Charts and tables made from trials, defined once for the page and the terminal."""
