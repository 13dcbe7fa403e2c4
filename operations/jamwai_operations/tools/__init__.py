"""The MCP tools: `schemas` has what a model may send, and `actions` what each tool does."""
