"""Recording from a program that does its own looping."""
