"""Codex as a host."""

from jamwai_protocols.host_kit.host import Host

from . import adapter, history, setup

HOST = Host("Codex", adapter, setup.SETUP, history)
