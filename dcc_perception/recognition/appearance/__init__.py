"""Evidence of an object's class from beyond its shape: an image model, taught colours, a detector's labels.

Each is a log-likelihood for every class of the prior, then for `unknown`. Parts never come from here.
"""
