"""What "distill memory" has read, and the run that is under way."""
