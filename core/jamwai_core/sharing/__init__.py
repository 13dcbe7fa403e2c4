"""Memories that a team shares as files: `form` is the file, and `loading` keeps up with them."""
