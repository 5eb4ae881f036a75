"""Prints Tables 1 to 3 as Markdown, each figure beside the published one."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from dcc_perception.evaluation.metrics import class_mean
from training.baselines.scoring import Scores, seen_and_unseen
from training.command import markdown
from training.recipe import UNSEEN

Published = tuple[float, float, float] | None  # HM, S and U
OURS = "ours"
_MASK, _ACCURACY = "mask, tie-tolerant", "accuracy, tie-tolerant"

_SEGMENTATION: dict[str, tuple[str, str, Published]] = {
    "Object Prior": ("pointnet/prior", "oracle", (47.9, 52.8, 43.8)),
    "Direct Seg": ("pointnet/direct", "direct", (28.5, 48.7, 20.1)),
    "SPNet": ("pointnet/spnet", _MASK, (8.5, 28.5, 5.0)),
    "CGE": ("pointnet/cge", _MASK, (30.8, 37.0, 26.4)),
    "3D-PointCapsNet": ("capsules/direct", "direct", (4.4, 9.4, 2.9)),
    "PartPred": ("pointnet/partpred", "predicted parts", (26.3, 33.6, 21.6)),
    "PartPred DCC": ("pointnet/partpred", _MASK, (20.9, 41.3, 14.0)),
    "DCC as published": ("pointnet/dcc", _MASK, (35.2, 38.0, 32.7)),
    "Ours": (OURS, _MASK, None),
}
_CLASSIFICATION: dict[str, tuple[str, str, Published]] = {
    "SPNet": ("pointnet/spnet", _ACCURACY, (3.8, 46.7, 2.0)),
    "CGE": ("pointnet/cge", _ACCURACY, (33.1, 54.3, 23.8)),
    "PartPred DCC": ("pointnet/partpred", _ACCURACY, (19.9, 74.0, 11.5)),
    "DCC as published": ("pointnet/dcc", _ACCURACY, (55.9, 73.2, 45.2)),
    "Ours": (OURS, _ACCURACY, None),
}
_ABLATIONS: dict[str, tuple[str, Published, Published]] = {
    "a) L_DeComp": ("dcc_without_part", (29.0, 38.1, 23.4), (23.3, 24.2, 22.5)),
    "b) L_Part": ("dcc_without_decomp", (14.9, 34.8, 9.4), (24.8, 22.1, 28.3)),
    "c) both, true mask in the bank": ("dcc_on_true_masks", (52.6, 54.4, 50.9), (39.1, 35.9, 42.9)),
    "d) both, predicted masks only": ("dcc", (72.8, 76.6, 69.3), (45.1, 40.9, 50.2)),
}
# Direct Seg and DCC; then the oracle with L_Seg over all parts, and over the prior.
_BACKBONES: dict[str, Sequence[Published]] = {
    "pointnet": [(28.5, 48.7, 20.1), (35.2, 38.0, 32.7), (43.2, 51.7, 37.1), (47.9, 52.8, 43.8)],
    "dgcnn": [(29.5, 50.0, 20.9), (36.2, 45.1, 30.2), (44.6, 52.4, 38.8), (50.0, 55.0, 46.3)],
    "convpoint": [(2.9, 5.2, 2.0), (29.5, 35.0, 25.5), (29.1, 28.7, 29.5), (43.5, 42.4, 43.0)],
    "gdanet": [(28.7, 47.7, 20.5), (33.5, 46.2, 26.4), (43.4, 53.1, 36.8), (48.0, 53.7, 43.4)],
    "moment_transformer": [None] * 4,
}


def _triple(values: Sequence[float] | None) -> str:
    return " / ".join(f"{value:.1f}" for value in values) if values else "-"


def paper_tables(scores: Mapping[str, Scores], latency: Mapping[str, float]) -> str:
    """A stage that `scores` lacks gets dashes."""

    def own(stage: str, reading: str) -> dict[str, list[float]]:
        return scores.get(stage, {}).get(reading, {})

    def cell(stage: str, reading: str) -> str:
        found = own(stage, reading)
        return _triple([100 * value for value in seen_and_unseen(found)] if found else None)

    def interval(found: dict[str, list[float]]) -> str:
        pairs = [(value, name) for name in UNSEEN for value in found.get(name, [])]
        low, high = class_mean([value for value, _ in pairs], [name for _, name in pairs]).interval
        return f"{100 * low:.0f}-{100 * high:.0f}" if pairs else "-"

    def systems(title: str, table: Mapping[str, tuple[str, str, Published]]) -> str:
        rows = [["HM / S / U", "strict", "U, 95%", "ties allowed", "published", *UNSEEN]]
        for row, (stage, reading, published) in table.items():
            strict = reading.replace("tie-tolerant", "strict")
            found = own(stage, strict)
            classes = [f"{100 * fmean(found[name]):.0f}" if name in found else "-" for name in UNSEEN]
            rows.append(
                [
                    row,
                    cell(stage, strict),
                    interval(found),
                    cell(stage, reading),
                    _triple(published),
                    *classes,
                ]
            )
        return markdown(title, rows)

    ablations = [
        ["HM / S / U", "accuracy, strict", "ties allowed", "published", "mIoU, ties allowed", "published"]
    ]
    for row, (system, accuracy, masks) in _ABLATIONS.items():
        stage = f"pointnet/{system}"
        strict, tolerant, mask = cell(stage, "accuracy, strict"), cell(stage, _ACCURACY), cell(stage, _MASK)
        ablations.append([row, strict, tolerant, _triple(accuracy), mask, _triple(masks)])
    predicted = [
        ["HM / S / U", "Direct Seg", "published", "DCC, ties allowed", "published", "time, against ours"]
    ]
    given = [["HM / S / U", "L_Seg over all parts", "published", "L_Seg over the prior", "published"]]
    for name, published in _BACKBONES.items():
        direct, dcc, everything, prior = map(_triple, published)
        time = f"{latency[name]:.1f}"
        predicted.append(
            [name, cell(f"{name}/direct", "direct"), direct, cell(f"{name}/dcc", _MASK), dcc, time]
        )
        given.append(
            [name, cell(f"{name}/direct", "oracle"), everything, cell(f"{name}/prior", "oracle"), prior]
        )
    return "\n".join(
        [
            systems("Table 1a: part mIoU", _SEGMENTATION),
            systems("Table 1b: class accuracy", _CLASSIFICATION),
            markdown("Table 2: the losses", ablations),
            markdown("Table 3a: backbones, class not given", predicted),
            markdown("Table 3b: backbones, class given", given),
        ]
    )
