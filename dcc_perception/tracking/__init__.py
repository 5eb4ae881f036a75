"""Objects that last from frame to frame: who is who, what the views add up to, and answers that keep."""
