"""Every architecture that a weights file may name."""
