"""Turns a torch function into an ONNX Runtime session, by watching it run once.

torch's own exporter takes seconds and 100 MB, at every start and for every new shape of prior.
"""
