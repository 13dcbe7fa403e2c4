"""The dashboard: local web pages that show what the agent was told, and why."""
