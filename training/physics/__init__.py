"""Scanned meshes on a table, in MuJoCo, and a depth camera over them."""
