"""The search index: the text of each page, and Pagefind's index of it."""
