"""The background service, which keeps the model warm and does the slow work."""
