"""The networks, the consensus and their runners: all of torch."""
