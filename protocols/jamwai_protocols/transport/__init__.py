"""Getting a request to the dispatcher: through the service, or in this process."""
