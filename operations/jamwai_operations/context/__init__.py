"""What is put before the model.

`sources` offer memories for an occasion, `selection.select` spends the budget on them and reads
only, and `recording.record` notes what was given.
"""
