import shutil
import subprocess
import sys
import warnings
from contextlib import nullcontext
from copy import copy
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

from dcc_perception import DccError, Recognizer
from dcc_perception.benchmark.gpu import (
    MIN_SEGMENT_AGREEMENT,
    compare,
    compare_across_priors,
    compare_segments,
)
from dcc_perception.model.device import choose_device
from dcc_perception.model.inference import run_consensus, run_network
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.networks.segmenter import load_segmenter, run_segmenter
from dcc_perception.model.networks.weights import load_model, save_model
from dcc_perception.model.output import TERMS
from dcc_perception.model.runners import cuda, segmenter_runner
from dcc_perception.model.runners.onnx import STAGES, OnnxRunner, export_path
from dcc_perception.model.runners.plain import MAX_HYPOTHESES, TorchRunner
from dcc_perception.model.segmenter_maps import Prediction
from dcc_perception.model.view import pack
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.tables import tabulate
from dcc_perception.resources import SEGMENTER, shipped
from test.messages import UP

CPU = "cpu"


class CpuForCuda(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return function(*args, **{key: value for key, value in (kwargs or {}).items() if key != "device"})


@pytest.fixture(scope="module")
def rows(recognizer, scene):
    return [pack(each.observation.view, metric=True) for each in recognizer.judge_many(scene.values(), UP)]


@pytest.fixture(scope="module")
def tables(recognizer):
    return tabulate(recognizer.prior.classes, recognizer.part_names)


def judged(runner, rows, tables, shortlist=8):
    return runner.run(rows, runner.scoring(tables, shortlist))


def assert_alike(first, second):
    for one, other in zip(first, second, strict=True):
        for name, value in one._asdict().items():
            assert np.allclose(value, getattr(other, name), atol=2e-3, rtol=2e-3), name


def test_the_device_path_needs_no_values_and_no_cpu_tensor(recognizer, rows, tables):
    """The meta device holds no data, so any round trip to the host fails on it."""
    model = PartModel(recognizer.model.architecture).requires_grad_(False).to("meta")
    scoring = TorchRunner(recognizer.model, "meta", model).scoring(tables, 8)

    def both(packed):
        return run_consensus(model, 8, run_network(model, {"rows": packed}) | scoring.tables)

    graph = make_fx(both)(torch.from_numpy(np.stack(rows)).to("meta")).graph
    values = [node.meta["val"] for node in graph.nodes if isinstance(node.meta.get("val"), torch.Tensor)]
    assert len(values) > 100 and {value.device.type for value in values} == {"meta"}


def test_the_shipped_export_agrees_with_padded_batches_in_torch(recognizer, rows, tables):
    assert isinstance(recognizer.runner, OnnxRunner)
    assert_alike(
        judged(recognizer.runner, rows, tables), judged(TorchRunner(recognizer.model, CPU), rows, tables)
    )


@pytest.fixture
def retrained(recognizer, tmp_path):
    """Other weights, beside the export of the shipped ones."""
    network, path = load_model(recognizer.model_path), tmp_path / "own.safetensors"
    save_model(network, path, {"step": 1})
    for stage in STAGES:
        shutil.copy(export_path(recognizer.model_path, stage), export_path(path, stage))
    return path


def test_an_export_of_other_weights_is_not_used(retrained, mug):
    own = Recognizer(retrained, device=CPU)
    assert isinstance(own.runner, TorchRunner) and own.recognize(mug, UP).label == "mug"


def test_a_damaged_export_is_named(retrained):
    export_path(retrained, "network").write_bytes(b"half a file")
    with pytest.raises(DccError, match="own.network.onnx: not a whole ONNX file"):
        Recognizer(retrained, device=CPU)


def test_weights_that_need_torch_say_so(retrained, monkeypatch):
    monkeypatch.setattr("dcc_perception.model.runners.find_spec", lambda _: None)
    with pytest.raises(DccError, match="own.safetensors needs torch"):
        Recognizer(retrained, device=CPU)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("term", "nothing"), [("counts", {}), ("relations", ())])
def test_a_key_that_no_class_has_makes_no_empty_table_and_costs_nothing(recognizer, rows, term, nothing):
    """ONNX Runtime 1.19 to 1.23 cannot run an empty one."""
    bare = PartPrior(tuple(replace(entry, **{term: nothing}) for entry in recognizer.prior.classes))
    tables = tabulate(bare.classes, recognizer.part_names)
    assert all(table.size for table in tables.values())
    outputs = judged(recognizer.runner, rows[:2], tables)
    assert_alike(outputs, judged(TorchRunner(recognizer.model, CPU), rows[:2], tables))
    assert not outputs[0].terms[:, TERMS.index(term)].any()


@pytest.fixture
def cuda_on_the_cpu(monkeypatch):
    for name in ("Stream", "device", "CUDAGraph"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda: SimpleNamespace(synchronize=lambda: None))


def test_a_graph_that_ignores_its_input_is_not_used(recognizer, rows, tables, cuda_on_the_cpu, monkeypatch):
    monkeypatch.setattr(cuda, "CapturedStage", lambda stage, example, *_: lambda _: stage(example))
    with pytest.warns(UserWarning, match="plain torch"):
        outputs = judged(cuda.CudaRunner(recognizer.model, CPU), rows[:2], tables)
    assert_alike(outputs, recognizer.judge_rows(rows[:2]))


def test_the_segmenter_gives_the_same_maps_in_each_runner(cuda_on_the_cpu, monkeypatch):
    captures, rng = [], np.random.default_rng(0)
    monkeypatch.setattr(cuda, "CapturedStage", lambda stage, *_: captures.append(stage) or stage)
    graphed = cuda.CudaStage(run_segmenter, load_segmenter(shipped(SEGMENTER)), CPU)
    for side in (4, 6, 4):
        shapes = {"pixels": (1, 8, 8 * side, 48), "context": (1, 5, side, 6)}
        inputs = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
        ours, theirs = graphed(inputs), segmenter_runner()(inputs)
        assert all(np.allclose(ours[name], theirs[name], 2e-3, 2e-3) for name in Prediction._fields)
    assert len(captures) == 2


def test_the_segmenter_makes_no_tensor_on_the_cpu():
    network = load_segmenter(shipped(SEGMENTER)).to("meta")
    maps = network(torch.empty(1, 8, 48, 80, device="meta"), torch.empty(1, 5, 6, 10, device="meta"))
    assert [each.shape[2:] for each in maps] == [(48, 80), (24, 40), (12, 20)]


def test_pooling_every_class_shrinks_the_batch(recognizer, rows):
    sizes, many = [], PartPrior(recognizer.prior.classes[:20] * 10)

    class Watched(TorchRunner):
        def _run_batch(self, batch, scoring):
            sizes.append(len(batch))
            return super()._run_batch(batch, scoring)

    outputs = judged(
        Watched(recognizer.model, CPU), rows[:1] * 9, tabulate(many.classes, recognizer.part_names), 200
    )
    assert len(outputs) == 9 and 1 < max(sizes) <= MAX_HYPOTHESES / 200


def test_the_callers_settings_neither_count_nor_change(recognizer, mug, tmp_path):
    recognizer = Recognizer(shutil.copy(recognizer.model_path, tmp_path), device=CPU)
    seen, expected = [], recognizer.explain(mug, UP)[0].terms
    hook = recognizer.runner.network.register_forward_hook(
        lambda *_: seen.append((torch.backends.cuda.matmul.allow_tf32, torch.get_num_threads()))
    )
    torch.set_num_threads(2)
    torch.set_float32_matmul_precision("medium")
    try:
        with torch.autocast("cpu"):
            assert recognizer.explain(mug, UP)[0].terms == expected
        assert (torch.get_num_threads(), torch.get_float32_matmul_precision()) == (2, "medium")
        assert set(seen) == {(False, 1)}
    finally:
        hook.remove()
        torch.set_num_threads(1)
        torch.set_float32_matmul_precision("highest")


def test_a_cpu_loads_no_torch_and_sends_no_telemetry():
    code = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', 0); import dcc_perception as d;"
        "early = 'onnxruntime' in sys.modules; d.Recognizer(device='cpu').warm_up();"
        "d.Perception(device='cpu', warn=id).step([[999] * 64] * 48, (60, 60, 32, 24));"
        "print(early, os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'onnx', 'plyfile'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False 1 set()"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot run on a GPU")
def test_a_gpu_that_torch_lists_but_cannot_use_is_passed_over(monkeypatch, mug):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with pytest.warns(UserWarning, match="using the CPU, because torch .* cannot run on cuda:0"):
        assert Recognizer(device="auto").recognize(mug, UP).label == "mug"
    with pytest.raises(DccError, match="cannot run on cuda:0"):
        Recognizer(device="cuda")


def test_a_gpu_that_cannot_compile_a_kernel_is_passed_over(monkeypatch):
    def no_nvrtc(_):
        raise RuntimeError("nvrtc: error: failed to open libnvrtc-builtins.so")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    with CpuForCuda():
        assert choose_device("auto") == "cuda:0"
        monkeypatch.setattr(torch.Tensor, "exp2_", no_nvrtc)
        with pytest.warns(UserWarning, match="using the CPU, because .*nvrtc"):
            assert choose_device("auto") == CPU


@pytest.mark.filterwarnings("ignore:running in plain torch")
@pytest.mark.parametrize("failing", [None, 4])
def test_no_cuda_graph_is_replayed_after_another_has_gone(
    recognizer, mug, cuda_on_the_cpu, monkeypatch, failing
):
    """On the CPU, with torch's rule for graphs: the first to go frees the workspace of all."""
    state = SimpleNamespace(made=0, gone=0, most=0, replays=0)

    class Graph:
        def __init__(self):
            state.made += 1
            state.most = max(state.most, state.made - state.gone)

        def __del__(self):
            state.gone += 1

    def captured(stage, example, graph, stream):
        workspace = state.gone
        if state.made == failing:
            raise RuntimeError("the capture failed")

        def replay(inputs, held=graph):
            assert state.gone == workspace
            state.replays += 1
            return stage(inputs)

        return replay

    monkeypatch.setattr(cuda, "CapturedStage", captured)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Graph)
    monkeypatch.setattr("dcc_perception.recognizer.make_runner", cuda.CudaRunner)
    assert compare_across_priors(recognizer, Recognizer(device="cpu"), mug).holds
    assert state.made > cuda.KEPT_GRAPHS == state.most and state.replays > 4 * cuda.KEPT_GRAPHS


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_the_gpu_agrees_with_the_cpu_even_with_tf32_on(recognizer, scene):
    torch.set_float32_matmul_precision("high")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            gpu = Recognizer(device="cuda")
            for clouds in ([scene["mug"]], [*scene.values()], [*scene.values()] * 40):
                pairs = [*zip(*(each.recognize_many(clouds, UP) for each in (recognizer, gpu)), strict=True)]
                assert all(a.label == b.label and abs(a.confidence - b.confidence) < 0.01 for a, b in pairs)
                assert np.concatenate([a.part_ids == b.part_ids for a, b in pairs]).mean() >= 0.995
            assert compare_across_priors(recognizer, gpu, scene["mug"]).holds
            assert compare_segments(gpu.device) >= MIN_SEGMENT_AGREEMENT
    finally:
        torch.set_float32_matmul_precision("highest")


def test_the_gpu_check_fails_a_device_that_answers_otherwise(recognizer, mug, monkeypatch):
    monkeypatch.setattr("dcc_perception.benchmark.gpu.BATCH_SIZES", (1, 3))
    assert all(each.holds for each in compare(recognizer, recognizer, [mug]))
    assert not any(each.holds for each in compare(recognizer, recognizer.changed(score="paper"), [mug]))


def test_the_gpu_check_fails_a_segmenter_that_answers_otherwise(monkeypatch):
    def blind(inputs):
        return segmenter_runner()({name: own * 0 for name, own in inputs.items()})

    assert compare_segments(CPU) == 1
    monkeypatch.setattr("dcc_perception.benchmark.gpu.segmenter_runner", {CPU: None, "gpu": blind}.get)
    assert compare_segments("gpu") < MIN_SEGMENT_AGREEMENT


def test_a_gpu_gets_a_frames_objects_in_batches_that_overlap_with_the_cpus_work(
    recognizer, scene, monkeypatch
):
    batching, sizes, clouds = copy(recognizer), [], [*scene.values()] * 3
    batching.device, batching.runner = "cuda:0", SimpleNamespace(batches=True)
    monkeypatch.setattr(
        batching, "judge_rows", lambda rows: sizes.append(len(rows)) or recognizer.judge_rows(rows)
    )
    answers = batching.recognize_many(clouds[:20], UP)
    assert sorted(sizes) == [4, 8, 8]
    assert [each.scores for each in answers] == [
        each.scores for each in recognizer.recognize_many(clouds[:20], UP)
    ]


def test_the_check_times_whole_frames_with_no_package_for_bags_or_meshes():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['rosbags', 'mcap', 'trimesh', 'plyfile', 'rclpy']));"
        "from dcc_perception import Recognizer, resources; from dcc_perception.benchmark.gpu import speed;"
        "import dcc_perception.cli.check_gpu;"
        "print(speed(Recognizer(device='cpu'), [*resources.demo_objects().values()], 1))"
    )
    assert "640x480 frame" in subprocess.check_output([sys.executable, "-c", code], text=True)
