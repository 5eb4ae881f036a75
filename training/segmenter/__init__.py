"""The learnt segmenter: its input, network and grouping, and how it is trained."""
