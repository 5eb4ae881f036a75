"""The part prior: every class, described by its parts."""

from dcc_perception.recognition.prior.description import ObjectClass, PartPrior, Relation
from dcc_perception.recognition.prior.reader import load_prior, shipped_names, shipped_prior

__all__ = ["ObjectClass", "PartPrior", "Relation", "load_prior", "shipped_names", "shipped_prior"]
