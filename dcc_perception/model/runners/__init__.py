"""Runs the network and the consensus the way that suits each device."""

import torch

from dcc_perception.model.networks.part_model import PartModel
from dcc_perception.model.runners.cpu import CpuRunner
from dcc_perception.model.runners.cuda import CudaRunner
from dcc_perception.model.runners.plain import BATCH_SIZES, Runner, Scoring

__all__ = ["BATCH_SIZES", "Runner", "Scoring", "make_runner"]


def make_runner(model: PartModel, device: torch.device) -> Runner:
    return CpuRunner(model, device) if device.type == "cpu" else CudaRunner(model, device)
