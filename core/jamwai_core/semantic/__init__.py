"""Search by meaning: the embedder, the vectors and their index. Only the service loads it."""
