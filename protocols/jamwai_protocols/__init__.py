"""How requests reach the operations: the transport, the service, MCP and the host kit."""
