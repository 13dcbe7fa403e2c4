"""The `jamwai` command line."""
