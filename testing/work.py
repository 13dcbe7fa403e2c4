"""A measure of work that a busy machine does not change."""

import cProfile


def calls_made(action):
    """Run an action, and return how many functions it called, built-in ones included."""
    with cProfile.Profile() as profile:
        action()
    return sum(entry.callcount for entry in profile.getstats())
