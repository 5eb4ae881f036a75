"""Refits a model's score weights on fresh generated clouds: `python -m training.calibrate IN OUT`.

Training only ever asks for the right class. This also asks for `unknown` when that class is taken
out of the prior, which is what makes a confidence mean something. A model that saw the paper's
16 classes only is fitted on those and on the two validation classes, Bowl and Dishwasher.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from dcc_perception.errors import DccError
from dcc_perception.files import check_output
from dcc_perception.model.consensus.score import score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.output import TERMS
from dcc_perception.model.weights import read_provenance
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.tables import tabulate
from dcc_perception.recognition.scorer import SHORTLIST
from training import command
from training.batches import draw_batch
from training.export import exporting
from training.clouds import Clouds
from training.generate import generate_shard, training_prior
from training.objects import CLUTTER, FRAGMENT
from training.recipe import VALIDATION, DataRecipe
from training.shapes.shape import PARTS

# How much rejecting a class that was taken out counts, against naming it.
ABSENT_WEIGHT = 0.7
_HELD_OUT_SEED = 1_000_003
_CLOUDS, _BATCH = 4000, 50
# Keeps a term that the clouds say little about near a sensible weight.
_USUAL_LOG_WEIGHT, _PULL = -1.0, 0.003


def calibrate(model: Path, out: Path, /, clouds: int = _CLOUDS) -> None:
    check_output(out)
    network, provenance = load_model(model), read_provenance(model)
    recipe = DataRecipe(chimeras=0.1, seed=_HELD_OUT_SEED)
    if "dataset" in provenance or network.architecture.part_names != PARTS:
        raise DccError(
            f"{model}: has parts or shapes that the generator lacks; it was calibrated when it was made"
        )
    untrained = [name for name in VALIDATION if name not in provenance["classes"]]
    prior = training_prior(recipe).only({*provenance["classes"], *untrained})
    generated = generate_shard(recipe, 0, clouds, [*prior.names, *untrained * 3])
    # Near misses and scraps are `unknown` too, unless their parts and size could be a class's.
    names = generated["name"]
    generated["name"] = np.where(np.isin(names, (CHIMERA, FRAGMENT)), CLUTTER, names)
    _refit(network, prior, generated, untrained)
    provenance["calibration"] = {"clouds": clouds, "absent_weight": ABSENT_WEIGHT}
    save_model(network, out, provenance)


def calibrate_on(clouds: Clouds, prior: PartPrior, model: Path) -> None:
    """In place, for a model of a data set's own parts, which the generator cannot make."""
    network = load_model(model)
    rows = np.random.default_rng(0).permutation(len(clouds["name"]))[:_CLOUDS]
    _refit(network, prior, {key: values[rows] for key, values in clouds.items()})
    save_model(network, model, read_provenance(model))


def _refit(network: PartModel, prior: PartPrior, clouds: Clouds, untrained: Sequence[str] = ()) -> None:
    """The `untrained` classes together weigh as much as the rest."""
    terms, classes = _terms(network, prior, clouds)
    weights = torch.bincount(classes)[classes] ** -0.5
    if untrained:
        new = torch.isin(classes, torch.tensor([prior.names.index(name) for name in untrained]))
        weights = torch.where(new, weights / weights[new].sum(), weights / weights[~new].sum())
    for mode, title in enumerate(("shape alone:", "in metres:")):
        term_weights, unknown = fit_score(terms[mode], classes, weights / weights.sum(), ABSENT_WEIGHT)
        network.unknown_score[mode] = unknown
        for name, weight in zip(TERMS, term_weights, strict=True):
            network.score_weights[name][mode] = weight
        named = (f"{name} {weight:.2f}" for name, weight in zip(TERMS, term_weights, strict=True))
        print(title, *named, f"unknown {unknown:.2f}")


def _terms(model: PartModel, prior: PartPrior, clouds: Clouds) -> tuple[Tensor, Tensor]:
    """Every class's terms, `[2 modes, clouds, classes, TERMS]`, and each cloud's class."""
    count = len(clouds["name"])
    tables = PriorTables(tabulate(prior, model.architecture.part_names))
    rng = np.random.default_rng(0)
    terms, classes = [], []
    for start in range(0, count, _BATCH):
        rows = np.arange(start, min(start + _BATCH, count))
        batch, truth = draw_batch(clouds, rows, prior.names, (), rng, resized=0)
        modes = (batch._replace(metric=torch.full_like(batch.metric, mode)) for mode in (0, 1))
        judged = [score_hypotheses(model, model(*each), each, tables, SHORTLIST) for each in modes]
        terms.append(torch.stack([each.terms for each in judged]))
        classes.append(truth.classes)
    scored = torch.cat(classes) != NO_CLASS
    return torch.cat(terms, 1)[:, scored], torch.cat(classes)[scored]


def fit_score(terms: Tensor, classes: Tensor, weights: Tensor, absent_weight: float) -> tuple[Tensor, Tensor]:
    """One weight a term, never negative, and the score of `unknown`."""
    # In 32 bits, a long step of the line search overflows.
    terms, weights = terms.double(), weights.double()
    log_weights = terms.new_full([terms.shape[-1]], _USUAL_LOG_WEIGHT, requires_grad=True)
    unknown = terms.new_tensor(-4.0, requires_grad=True)
    optimiser = torch.optim.LBFGS([log_weights, unknown], max_iter=100, line_search_fn="strong_wolfe")
    own = torch.arange(terms.shape[1]) == classes[:, None]

    def loss() -> Tensor:
        optimiser.zero_grad()
        known = terms @ log_weights.exp()
        none = unknown.expand(len(terms), 1)
        named = cross_entropy(torch.cat([known, none], 1), classes, reduction="none")
        rejected = -torch.cat([known.masked_fill(own, -1e4), none], 1).log_softmax(1)[:, -1]
        drift = (log_weights - _USUAL_LOG_WEIGHT).square().sum()
        total = (named + absent_weight * rejected) @ weights + _PULL * drift
        total.backward()
        return total

    optimiser.step(loss)
    return log_weights.detach().exp().float(), unknown.detach().float()


if __name__ == "__main__":
    command.run(exporting(calibrate), __doc__)
