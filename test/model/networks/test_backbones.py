import warnings

import numpy as np
import pytest
import torch

from dcc_perception import Recognizer
from dcc_perception.model.inference import run_network
from dcc_perception.model.networks.convpoint import PointConv
from dcc_perception.model.networks.gdanet import disentangle
from dcc_perception.model.networks.layers import EdgeConv, nearest, take
from dcc_perception.model.networks.part_model import BACKBONES
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.view import pack
from test.messages import UP
from training.recipe import PUBLISHED, Recipe
from training.shapes.shape import PARTS
from training.train import new_model


@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("backbone", [name for name in BACKBONES if name != "moment_transformer"])
def test_weights_of_any_backbone_load_and_run(tmp_path, scene, backbone, published):
    save_model(new_model(Recipe(backbone=backbone, published_widths=published), PARTS), tmp_path / "m", {})
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        recognizer = Recognizer(tmp_path / "m", device="cpu")
    (judgement,) = recognizer.judge_many([scene["bowl"]], UP)
    rows = torch.from_numpy(pack(judgement.observation.view, metric=True)[None])
    plain = run_network(load_model(tmp_path / "m"), {"rows": rows})["part_probabilities"][0]
    assert np.allclose(judgement.output.part_probabilities, plain.detach(), atol=1e-4)


def test_the_published_pointnet_has_the_papers_size():
    """The authors' 8.99 M includes a part head, and a class head that DCC never uses."""
    heads = 301 * 97 + 2048 * 256 + 256 * 256 + 257 * 24
    own = sum(weights.numel() for weights in BACKBONES["pointnet"](**PUBLISHED["pointnet"]).parameters())
    assert own + heads == pytest.approx(8.99e6, rel=0.002)


def test_edge_convolution_equals_its_definition():
    torch.manual_seed(0)
    layer, points = EdgeConv(3, 8, 8, neighbours=4).eval(), torch.rand(2, 20, 3)
    rows = torch.cdist(points, points).argsort(-1)[..., :4]
    others = torch.stack([cloud[own] for cloud, own in zip(points, rows, strict=True)])
    edges = layer.centre(points)[:, :, None] + layer.offset(others - points[:, :, None])
    assert torch.allclose(layer(points), layer.edges(edges).amax(2), atol=1e-6)


def test_convpoint_equals_its_definition():
    torch.manual_seed(0)
    layer, points, features = PointConv(2, 5, neighbours=4).eval(), torch.rand(1, 20, 3), torch.rand(1, 20, 2)
    rows = nearest(points, points, 4)
    offsets = take(points, rows) - points[:, :, None]
    offsets = offsets / offsets.norm(dim=-1).amax(-1)[..., None, None]
    shares = layer.share(layer.relate((offsets[..., None, :] - layer.kernel_points).flatten(-2)))
    summed = torch.einsum("bnkc,bnkj->bncj", take(features, rows), shares) / 4
    assert torch.allclose(layer(features, points, points), layer.mix(summed.flatten(2)), atol=1e-6)


def test_gdanet_calls_isolated_points_sharp():
    crowd, strays = 1 + torch.linspace(0, 0.01, 36).view(12, 3), 3 + torch.arange(12.0).view(4, 3)
    sharp, gentle = disentangle(torch.cat([crowd, strays])[None], neighbours=8)
    assert sharp.min() >= 3 and gentle.max() < 2
