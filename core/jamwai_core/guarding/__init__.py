"""Guards: `verdicts` decides whether a call breaks one, and `ledger` keeps a session's state."""
