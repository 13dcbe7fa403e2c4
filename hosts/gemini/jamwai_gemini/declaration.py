"""Gemini CLI as a host."""

from jamwai_protocols.host import Host

from . import adapter, history, setup

HOST = Host("Gemini CLI", adapter, setup, history)
