"""The two baselines that know a class by its word vector."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from dcc_perception.model.networks.layers import mlp
from training.baselines.segmenters import Design, Prediction, Segmenter


class SpNet(Segmenter):
    """Projects a shape's summary onto the classes' word vectors (Xian et al. 2019)."""

    needs_calibration = True
    words: Tensor

    def __init__(self, design: Design, words: Tensor, width: int | None = None) -> None:
        """`words` has a row for each class, then for each part."""
        super().__init__(design)
        self.reading = "oracle"
        self.register_buffer("words", normalize(words))
        self.projection = mlp(design.widths["width"], design.hidden, width or words.shape[1], dropout=0.3)

    def class_vectors(self) -> Tensor:
        return self.words[: len(self.seen)]

    def own_losses(
        self, features: Tensor, summary: Tensor, logits: Tensor, labels: Tensor, classes: Tensor
    ) -> dict[str, Tensor]:
        scores = self.projection(summary) @ self.class_vectors()[self._seen_rows].T
        return {"class": cross_entropy(scores.float(), self.among_seen(classes))}

    def predict(self, points: Tensor) -> Prediction:
        _, summary, logits = self.encode(points)
        return Prediction(logits, (self.projection(summary) @ self.class_vectors().T).float())


class Cge(SpNet):
    """A graph of classes and their parts makes both classifiers, by two convolutions (Naeem et al. 2021)."""

    adjacency: Tensor

    def __init__(self, design: Design, words: Tensor) -> None:
        width = design.widths["point_width"]
        super().__init__(design, words, width)
        del self.part_head
        links, classes = torch.eye(len(words)), len(self.seen)
        links[:classes, classes:] = 1 - self.foreign
        links = links.maximum(links.T)
        self.register_buffer("adjacency", links / links.sum(1, keepdim=True))
        self.first = nn.Sequential(nn.Dropout(0.5), nn.Linear(words.shape[1], 2 * design.hidden))
        self.second = nn.Sequential(nn.Dropout(0.5), nn.Linear(2 * design.hidden, width))

    def nodes(self) -> Tensor:
        return normalize(self.adjacency @ self.second((self.adjacency @ self.first(self.words)).relu()))

    def class_vectors(self) -> Tensor:
        return self.nodes()[: len(self.seen)]

    def part_logits(self, features: Tensor) -> Tensor:
        return features @ self.nodes()[len(self.seen) :].T
