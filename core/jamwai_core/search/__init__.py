"""Searching memories and history, by keywords and by meaning."""
