"""Ready-made patterns. Each is a function that returns a term or a machine."""
