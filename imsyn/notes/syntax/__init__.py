"""One module for each syntax: the rules that find it, and the nodes that it becomes."""
