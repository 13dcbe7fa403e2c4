"""Copilot CLI as a host."""

from jamwai_protocols.host import Host

from . import adapter, history, setup

HOST = Host("Copilot CLI", adapter, setup, history)
