"""The core of Jamwai: memories, history, text and search.

It knows nothing of hosts. The public API is `jamwai.__all__`.
"""

__version__ = "0.3.0"
