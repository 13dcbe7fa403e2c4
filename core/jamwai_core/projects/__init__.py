"""Projects, and the git repositories by which they are known."""
