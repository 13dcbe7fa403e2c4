"""Jamwai in Copilot CLI."""
