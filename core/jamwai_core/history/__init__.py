"""What happened in conversations: sessions, interactions, and what the model was given."""
