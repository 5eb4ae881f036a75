"""From an object's raw points to the few, evenly spread and posed, that the network sees."""
