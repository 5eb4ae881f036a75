import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from dcc_perception import Recognizer
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.inference import Inference, pack
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.runners import CudaRunner
from dcc_perception.recognition.preprocessing.observation import observe
from dcc_perception.recognition.prior.tables import tabulate
from test.messages import UP


@pytest.fixture(scope="module")
def rows(scene):
    seen = [observe(points, np.array(UP, float), None, metric=True, samples=512) for points in scene.values()]
    return [pack(each.view, metric=True) for each in seen]


def test_the_device_path_needs_no_values_and_no_cpu_tensor(recognizer, rows):
    """The meta device holds no data, so any round trip to the host fails on it."""
    tables = PriorTables(tabulate(recognizer.prior, recognizer.part_names))
    inference = Inference(PartModel(recognizer.model.architecture), tables).requires_grad_(False).to("meta")
    graph = make_fx(lambda packed: inference(packed))(torch.cat(rows).to("meta")).graph
    values = [node.meta["val"] for node in graph.nodes if isinstance(node.meta.get("val"), torch.Tensor)]
    assert len(values) > 100 and {value.device.type for value in values} == {"meta"}


def test_the_trace_and_padded_batches_agree_with_the_plain_module(recognizer, rows):
    inference, batched = recognizer.runner.inference, CudaRunner(recognizer.runner.inference)
    plain = inference(torch.cat(rows[:3])).numpy()
    for runner in (recognizer.runner, batched):
        for verdict, row in zip(runner.judge(rows[:3]), plain, strict=True):
            assert np.allclose(verdict.logits, inference.unpack(row).logits, atol=1e-2)
            assert np.allclose(
                verdict.part_probabilities, inference.unpack(row).part_probabilities, atol=1e-3
            )


def test_the_callers_thread_count_is_left_alone(recognizer, scene):
    torch.set_num_threads(2)
    try:
        recognizer.recognize_many(scene.values(), UP)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu(recognizer, scene):
    gpu = Recognizer(device="cuda")
    for clouds in ([scene["mug"]], [*scene.values()], [*scene.values()] * 40):
        pairs = list(zip(recognizer.recognize_many(clouds, UP), gpu.recognize_many(clouds, UP), strict=True))
        assert all(first.label == second.label for first, second in pairs)
        assert np.concatenate([first.part_ids == second.part_ids for first, second in pairs]).mean() >= 0.995
