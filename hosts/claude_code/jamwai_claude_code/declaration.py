"""Claude Code as a host."""

from jamwai_protocols.host import Host

from . import adapter, history, setup

HOST = Host("Claude Code", adapter, setup, history)
