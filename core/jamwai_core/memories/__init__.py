"""Memories: their fields, states, versions and links, and the queries on them."""
