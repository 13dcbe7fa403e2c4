"""OpenCode as a host."""

from jamwai_protocols.host_kit.host import Host

from . import adapter, history, setup

HOST = Host("OpenCode", adapter, setup.SETUP, history)
