"""Jamwai in Codex."""
