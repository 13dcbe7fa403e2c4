"""Gemini CLI as a host."""

from jamwai_protocols.host_kit.host import Host

from . import adapter, history, setup

HOST = Host("Gemini CLI", adapter, setup.SETUP, history)
