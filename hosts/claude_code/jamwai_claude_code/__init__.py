"""Jamwai in Claude Code."""
