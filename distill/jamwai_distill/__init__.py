"""Rules that turn prompts, history and documents into memories, without a language model."""
