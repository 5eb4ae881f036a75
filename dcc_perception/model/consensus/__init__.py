"""DeCompositional Consensus: one segmentation hypothesis per class, each scored by its parts."""
