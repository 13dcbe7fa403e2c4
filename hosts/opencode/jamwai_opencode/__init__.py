"""Jamwai in OpenCode."""
