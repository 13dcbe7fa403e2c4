"""Runs the `jamwai` command as `python -m jamwai`."""

from .cli.main import main

main()
