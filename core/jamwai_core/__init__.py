"""Memories, history, text and search. Knows no host. The public API is `jamwai.__all__`."""

__version__ = "0.2.0"
