"""From a scene to its objects."""
