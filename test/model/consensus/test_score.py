from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception.model.consensus.hypotheses import pool_parts
from dcc_perception.model.consensus.score import Batch, score_hypotheses
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.part_model import Evidence, PartModel
from dcc_perception.model.output import TERMS
from dcc_perception.model.weights import Architecture
from dcc_perception.recognition.prior import ObjectClass, Relation
from dcc_perception.recognition.prior.tables import tabulate
from test.model.consensus.oracle import score_class

NAMES = ("background", "a", "b", "c", "d", "e")
POINTS, CHANNELS, BATCH = 24, 8, 2


@st.composite
def classes(draw):
    parts = draw(st.lists(st.sampled_from(NAMES[1:]), min_size=1, unique=True))
    first, second = sorted(draw(st.integers(1, len(parts))) for _ in range(2))
    spans = st.tuples(st.floats(0.05, 1), st.floats(1, 3)).map(lambda pair: (pair[0], pair[0] * pair[1]))
    pairs = st.permutations(parts).map(lambda order: order[:2])
    related = draw(
        st.lists(st.tuples(pairs, st.sampled_from(["above", "beside"])), max_size=2 * (len(parts) > 1))
    )
    sides = st.dictionaries(st.sampled_from(["length", "width", "thickness"]), spans)
    by_part = st.dictionaries(st.sampled_from(parts), sides, max_size=2)
    return ObjectClass(
        "any",
        *map(tuple, (parts[:first], parts[first:second], parts[second:])),
        size=draw(st.dictionaries(st.sampled_from(["width", "height", "depth"]), spans)),
        proportions=draw(st.dictionaries(st.sampled_from(["height", "depth"]), spans)),
        counts=draw(st.dictionaries(st.sampled_from(parts), st.sampled_from([(1, 1), (2, 3), (6, 8)]))),
        relations=tuple({Relation(part, kind, other) for (part, other), kind in related}),
        part_sizes=draw(by_part),
        part_proportions=draw(by_part),
        tipped=draw(st.sampled_from([0, 0.03, 0.5])),
    )


def random_case(seed, upright=True, metric=True, reads=False):
    torch.manual_seed(seed)
    widths = {"patches": 4, "point_width": CHANNELS, "width": 8, "depth": 1}
    architecture = Architecture(
        NAMES, points=POINTS, consensus_points=16, widths=widths, whole_layers=1, reading_width=8 * reads
    )
    model = PartModel(architecture).requires_grad_(False)
    for weight in model.score_weights.values():
        weight.uniform_(0.1, 1)
    for weight in model.beliefs.parameters():
        weight += (
            torch.rand_like(weight) * 0.8
            if weight.shape == (len(NAMES),) * 2
            else torch.randn_like(weight) * 0.03
        )
    evidence = Evidence(
        torch.randn(BATCH, POINTS, CHANNELS).relu() * 5,
        torch.randn(BATCH, POINTS, len(NAMES)) * 3,
        torch.randn(BATCH, len(NAMES), 5) * 2,
        torch.randn(BATCH, 3) * 0.5,
        torch.rand(BATCH, 3) * 0.4 + 0.1,
        *torch.randn(2, BATCH, 8),
        torch.randn(BATCH, len(NAMES), 3) * 0.5,
        torch.rand(BATCH, len(NAMES), 3) * 0.4 + 0.1,
    )
    context = torch.tensor([[float(upright), 0, 0, 0]] * BATCH)
    return (
        model,
        evidence,
        Batch(torch.randn(BATCH, POINTS, 3), context, -torch.rand(BATCH), torch.full([BATCH], float(metric))),
    )


def scored(case, described):
    return score_hypotheses(*case, PriorTables.of(tabulate(described, NAMES)), shortlist=len(described))


@given(st.lists(classes(), min_size=1, max_size=5), st.integers(0, 10**6), *[st.booleans()] * 3)
def test_the_batched_consensus_equals_the_oracle(described, seed, upright, metric, reads):
    model, evidence, batch = case = random_case(seed, upright, metric, reads)
    result = scored(case, described)
    for row in range(BATCH):
        own, scale = (
            Evidence(*(field[row] for field in evidence)),
            float(batch.log_scale[row].exp()),
        )
        for column, entry in enumerate(described):
            points = batch.points[row].numpy()
            terms, paper = score_class(
                entry, NAMES, model, own, points, upright=upright, metric=metric, scale=scale
            )
            terms["resemblance"] = float(result.terms[row, column, -1]) * reads
            assert dict(zip(TERMS, result.terms[row, column].tolist(), strict=True)) == pytest.approx(
                terms, abs=2e-3
            )
            assert float(result.paper[row, column]) == pytest.approx(paper, abs=1e-5)
            total = np.dot([terms[name] for name in TERMS], model.term_weights[int(metric)].numpy())
            assert float(result.logits[row, column]) == pytest.approx(total, abs=1e-2)


def test_classes_with_the_same_mask_tie_only_in_the_papers_score():
    bowl, vase = (ObjectClass("any", ("a",), proportions={"height": span}) for span in ((0.3, 0.6), (1, 3)))
    result = scored(random_case(0), (bowl, vase))
    assert torch.equal(result.paper[:, 0], result.paper[:, 1])
    assert (result.logits[:, 0] != result.logits[:, 1]).all()


@given(classes(), st.lists(classes(), max_size=4), st.integers(0, 10**6))
def test_a_class_scores_the_same_under_any_name_and_in_any_company(described, others, seed):
    case = random_case(seed, reads=True)
    alone, among = scored(case, [described]), scored(case, [*others, replace(described, name="mug")])
    assert torch.allclose(alone.logits, among.logits[:, -2:], atol=1e-4) and alone.terms[..., -1].all()


@given(st.integers(0, 10**6))
def test_pooling_for_training_matches_pooling_for_inference(seed):
    torch.manual_seed(seed)
    features, masks = torch.randn(2, 30, 4).relu(), torch.randint(7, (2, 3, 30))
    plain, sizes = pool_parts(features, masks, 6)
    learning, _ = pool_parts(features.clone().requires_grad_(), masks, 6)
    assert torch.allclose(plain, learning, rtol=3e-3)
    assert sizes.sum() == (masks < 6).sum()
