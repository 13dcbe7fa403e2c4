"""The SQLite database: its connection, schema, snapshots and bookkeeping tables."""
