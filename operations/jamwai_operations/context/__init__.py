"""Chooses the memories that a model is given.

`sources` offer memories for a request, `selection.select` spends the budget on them without writing
anything, and `recording.record` notes what was given.
"""
