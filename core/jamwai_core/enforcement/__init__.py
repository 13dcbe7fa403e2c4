"""Guards in a session: what it has changed and run, and what it has been stopped for."""
