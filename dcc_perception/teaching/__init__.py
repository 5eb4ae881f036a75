"""`dcc teach`: from a few scans to a class in the user's prior, and a check of what it costs the others."""
