"""Moving memories between stores: exports, merges and the sync folder."""
