"""Writes a model's three ONNX files beside its weights: `python -m training.export MODEL`.

With them, a CPU runs the model about twice as fast, and needs no torch.
"""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from inspect import signature
from math import log
from pathlib import Path
from typing import Any

import numpy as np
import onnxscript.optimizer
import torch
from onnxscript import opset18
from torch import nn

from dcc_perception.errors import DccError
from dcc_perception.files import whole_or_nothing
from dcc_perception.geometry.vectors import UP
from dcc_perception.model.inference import Tensors, probe_rows, run_consensus, run_network, run_reading
from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.output import NetworkOutput
from dcc_perception.model.runners import Runner
from dcc_perception.model.runners.onnx import SHORTLIST, STAGES, OnnxRunner, export_notes, export_path
from dcc_perception.model.runners.plain import TorchRunner
from dcc_perception.model.view import pack
from dcc_perception.model.weights import Model, read_model
from dcc_perception.recognition.preprocessing.observation import observe
from dcc_perception.recognition.prior import ObjectClass, PartPrior, Relation
from dcc_perception.recognition.prior.tables import tabulate
from dcc_perception.resources import demo_objects
from training import command, processes
from training.part_task import MODEL

op: Any = opset18
_OPSET = 18  # The oldest ONNX Runtime that the package allows has it.
TOLERANCE = 2e-3


class Exportable(nn.Module):
    def __init__(self, network: nn.Module, stage: Callable[[Any, Tensors], Tensors]) -> None:
        super().__init__()
        self.network, self.stage = network, stage

    def forward(self, inputs: Tensors) -> Tensors:
        return self.stage(self.network, inputs)


def export(weights: Path, /) -> None:
    """The files stay only if they give torch's own numbers."""
    model = read_model(weights)
    network = TorchRunner(model, "cpu").network
    rows = {"rows": probe_rows(network)[:1]}
    found = {name: own.clone() for name, own in run_network(network, rows).items()}
    tables = tabulate(_made_up_prior(model, 11).classes, model.architecture.part_names)
    prior = {name: torch.from_numpy(own) for name, own in tables.items()}
    read = prior | {name: own.clone() for name, own in run_reading(network, prior).items()}
    read[SHORTLIST] = torch.zeros(7)
    paths = [export_path(weights, stage) for stage in STAGES]
    try:
        write_graph(paths[0], weights, Exportable(network, run_network), rows, {})
        write_graph(paths[1], weights, Exportable(network, run_reading), prior, _every_axis(prior))
        write_graph(paths[2], weights, Exportable(network, _consensus), found | read, _every_axis(read))
        exported = OnnxRunner.beside(model)
        assert exported
        if wrong := sorted(set(differences(exported))):
            raise DccError(f"{weights}: its export gives other {', '.join(wrong)}, so it will run in torch")
    except BaseException:
        for path in paths:
            path.unlink(missing_ok=True)
        raise


def exporting(
    make: Callable[..., object], export: Callable[[Path], None] = export, name: str = MODEL
) -> Callable[..., None]:
    """A command that exports what it wrote: its `out`, or the model in that folder."""

    @wraps(make)
    def run(*arguments: Any, **options: Any) -> None:
        make(*arguments, **options)
        out = signature(make).bind(*arguments, **options).arguments["out"]
        try:
            if not processes.rank():
                export(out / name if out.is_dir() else out)
        except (DccError, torch.onnx.OnnxExporterError) as error:
            print(f"The weights are saved, but need torch: {str(error).splitlines()[0]}")

    return run


def differences(exported: OnnxRunner) -> Iterator[str]:
    """The outputs of which any one value is not torch's, under priors of other shapes than the export saw."""
    model = exported.model
    runners: list[Runner] = [exported, TorchRunner(model, "cpu")]
    seen = (
        observe(own, UP, None, metric=True, samples=model.architecture.points)
        for own in demo_objects().values()
    )
    rows = [pack(each.view, metric=bool(number % 2)) for number, each in enumerate(seen) if each.view]
    for classes, shortlist in ((1, 1), (5, 5), (30, 8)):
        tables = tabulate(_made_up_prior(model, classes).classes, model.architecture.part_names)
        for row in rows:
            ours, theirs = (runner.run([row], runner.scoring(tables, shortlist))[0] for runner in runners)
            for name, one, other in zip(NetworkOutput._fields, ours, theirs, strict=True):
                if one.shape != other.shape or not np.allclose(one, other, TOLERANCE, TOLERANCE):
                    yield name


def _every_axis(inputs: Tensors) -> dict[str, range]:
    return {name: range(own.ndim) for name, own in inputs.items()}


def _consensus(network: PartModel, inputs: Tensors) -> Tensors:
    return run_consensus(network, inputs[SHORTLIST].shape[0], inputs)


def _made_up_prior(model: Model, classes: int) -> PartPrior:
    """Of the model's own parts, with every kind of table in use."""
    names, rng, made = model.architecture.part_names[1:], np.random.default_rng(0), []
    for number in range(classes):
        first, *others = rng.choice(names, min(1 + number % 4, len(names)), replace=False).tolist()
        size = {"width": (0.02 * (1 + number), 0.05 * (1 + number))}
        relations = tuple(Relation(other, ("above", "beside")[number % 2], first) for other in others)
        counts = dict.fromkeys([first, *others[:1]], (1.0, 1.0 + number % 3))
        lengths = {part: {"length": size["width"]} for part in others}
        made.append(
            ObjectClass(
                str(number),
                (first,),
                tuple(others),
                size=size,
                proportions={"height": (0.01 * 1.2**number, 0.02 * 1.2**number)},
                counts=counts,
                relations=relations,
                part_sizes=lengths,
            )
        )
    return PartPrior(tuple(made))


def write_graph(
    path: Path, weights: Path, stage: Exportable, inputs: Tensors, free: Mapping[str, Iterable[int]]
) -> None:
    """`free` has the axes of the inputs whose sizes may change."""
    outputs = [*stage(inputs)]
    shapes = {name: dict.fromkeys(free.get(name, ()), torch.export.Dim.AUTO) for name in inputs}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            stage.eval(),
            kwargs={"inputs": inputs},
            input_names=[*inputs],
            output_names=outputs,
            dynamic_shapes={"inputs": shapes},
            opset_version=_OPSET,
            custom_translation_table=_QUICKER,
            dynamo=True,
            optimize=False,  # It takes `+ 1e-8` for `+ 0`.
            verbose=False,
        )
    assert program
    graph = program.model
    onnxscript.optimizer.fold_constants(graph)
    onnxscript.optimizer.remove_unused_nodes(graph)
    # Each node carries its stack trace, with the exporting machine's paths.
    for each in (
        graph.graph,
        *graph.graph,
        *graph.graph.inputs,
        *(v for n in graph.graph for v in n.outputs),
    ):
        each.metadata_props.clear()
    graph.metadata_props.update(export_notes(weights))
    with whole_or_nothing(path) as draft:
        draft.write_bytes(program.model_proto.SerializeToString())


def _power(values: Any, exponent: Any) -> Any:
    return op.Mul(values, values) if exponent == 2 else op.Pow(values, op.CastLike(exponent, values))


def _power_of_two(values: Any) -> Any:
    return op.Exp(op.Mul(values, op.CastLike(log(2), values)))


def _pooled(table: Any, dim: int, index: Any, source: Any, reduce: str, include_self: bool = True) -> Any:
    """Only for `pool_parts`, in which a point's channels all go to one slot."""
    slots = op.Gather(index, 0, axis=3)
    shape, by_rows = (
        op.Shape(table),
        op.Concat(op.Constant(value_ints=[-1]), op.Shape(table, start=3), axis=0),
    )
    masks, each = op.Gather(shape, 1), op.Gather(shape, 2)
    starts = op.Unsqueeze(op.Range(0, op.Mul(masks, each), each), [1])
    rows = op.Reshape(op.Add(slots, starts), [-1, 1])
    pooled = op.ScatterND(op.Reshape(table, by_rows), rows, op.Reshape(source, by_rows), reduction="max")
    return op.Reshape(pooled, shape)


# The exporter's own choices for these take ONNX Runtime several times as long.
_QUICKER: dict[Any, Any] = {
    torch.ops.aten.pow.Tensor_Scalar: _power,
    torch.ops.aten.exp2.default: _power_of_two,
    torch.ops.aten.scatter_reduce.two: _pooled,
}


if __name__ == "__main__":
    command.run(export, __doc__)
