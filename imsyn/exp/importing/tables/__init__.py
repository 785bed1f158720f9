"""Tables: finding one in a file, reading its cells, and telling which rows are one trial."""
