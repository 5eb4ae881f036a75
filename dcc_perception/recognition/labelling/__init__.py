"""From a verdict on the samples to parts on every input point."""
