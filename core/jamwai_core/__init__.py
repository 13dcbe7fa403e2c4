"""Memories, interactions, text and search. Knows no host. Private: the public API is `jamwai.__all__`."""

__version__ = "0.1.0"
