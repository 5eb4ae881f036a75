"""The part prior: every class, described by its parts."""

from dcc_perception.recognition.prior.description import ObjectClass, PartPrior, Relation
from dcc_perception.recognition.prior.reader import load_prior, shipped_names

__all__ = ["ObjectClass", "PartPrior", "Relation", "load_prior", "shipped_names"]
