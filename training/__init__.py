"""Training and measuring. Not installed: run it from a checkout."""
