"""Jamwai in Gemini CLI."""
