"""Holding a change against a repository's shared guards, without a store.

Nothing here imports the store or the settings, so that `check` runs with few packages installed.
"""
