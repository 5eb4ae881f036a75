"""Trains the segmenter, its joiner and `wholeness`, on generated views."""
