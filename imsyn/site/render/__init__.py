"""Turns a linked notebook into the files of the site, checking each page as it goes."""
