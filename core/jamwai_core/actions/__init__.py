"""What an agent does, and the patterns by which triggers and guards recognise it."""
