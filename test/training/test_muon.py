from copy import deepcopy

import pytest
import torch

from training.muon import Muon


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_it_resumes_from_torchs_muon_and_takes_the_same_steps(shape):
    torch.manual_seed(0)
    theirs = torch.nn.Parameter(torch.randn(shape))
    reference = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.5, adjust_lr_fn="match_rms_adamw")
    theirs.grad = torch.randn(shape)
    reference.step()

    start = theirs.detach().clone()
    ours = torch.nn.Parameter(start.clone())
    optimiser = Muon([ours], weight_decay=0.5)
    optimiser.load_state_dict(deepcopy(reference.state_dict()))
    for _ in range(3):
        ours.grad = theirs.grad = torch.randn(shape)
        optimiser.step()
        reference.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()
