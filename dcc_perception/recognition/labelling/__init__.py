"""From a output on the samples to parts on every input point."""
