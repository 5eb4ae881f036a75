"""Runs the network and the consensus on a device."""
