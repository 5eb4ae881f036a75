"""Trains the grasp scorer, on generated scenes."""
