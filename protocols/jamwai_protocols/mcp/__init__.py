"""The MCP server, which forwards tool calls."""
