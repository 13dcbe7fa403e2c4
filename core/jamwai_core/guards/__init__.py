"""What a guard is, and whether a call or a change breaks it. Nothing here needs a store."""
