"""Claude Code as a host."""

from jamwai_protocols.host_kit.host import Host

from . import adapter, history, setup

HOST = Host("Claude Code", adapter, setup.SETUP, history)
