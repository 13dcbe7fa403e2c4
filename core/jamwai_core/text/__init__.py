"""One normaliser and segmenter, for the index and for queries."""
