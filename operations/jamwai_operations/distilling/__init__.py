"""The run of "distill memory": pages for the agent to read, and one batch for what it saves."""
