"""The generator's four losses."""

import fpsample
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cosine_similarity, normalize

from dcc_perception.model.networks.layers import squared_distances

_BANDWIDTHS = (2, 5, 10, 20, 40, 80)
_PROTOTYPE_SHARE = 0.04


def _distances(first: Tensor, second: Tensor) -> Tensor:
    return squared_distances(first[None], second[None])[0]


def mmd(first: Tensor, second: Tensor) -> Tensor:
    """The maximum mean discrepancy between two sets of features."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        distances = _distances(a, b)
        # Far pairs would give denormal numbers, which are slow.
        return torch.stack([(distances / (-2 * v)).clamp(min=-30).exp().mean() for v in _BANDWIDTHS]).sum()

    return (kernel(first, first) + kernel(second, second) - 2 * kernel(first, second)).clamp(min=1e-8).sqrt()


def mask_correspondence(made: Tensor, real: Tensor, negatives: Tensor, temperature: float) -> Tensor:
    """L_MCL: each made feature should be more like its real partner than like any other class's."""
    made = normalize(made)
    own = (made * normalize(real)).sum(1, keepdim=True)
    return -(torch.cat([own, made @ normalize(negatives).T], 1) / temperature).log_softmax(1)[:, 0].mean()


def prototypes(features: Tensor) -> Tensor:
    """The means of the clusters round farthest-point seeds."""
    count = max(1, int(_PROTOTYPE_SHARE * len(features)))
    seeds = fpsample.fps_sampling(features.cpu().numpy(), count, start_idx=0).astype(np.int64)
    owners = _distances(features, features[seeds]).argmin(1)
    sizes = torch.bincount(owners, minlength=count)
    return (torch.zeros_like(features[:count]).index_add(0, owners, features) / sizes[:, None])[sizes > 0]


def prototype_alignment(own_prototypes: Tensor, mapped_word: Tensor) -> Tensor:
    """L_HPA."""
    return (1 - cosine_similarity(own_prototypes, mapped_word[None])).mean() / 2


def relational_consistency(means: Tensor, words: Tensor) -> Tensor:
    """L_RTC: classes should lie about each other as their words do."""
    return (1 - cosine_similarity(_distances(means, means), _distances(words, words))).sum() / 2
