"""The least that a host is. It keeps its history as lines of text in `.toy` files."""
