"""Zero-shot segmentation of rooms and streets, from class names alone. See docs/rooms.md."""
