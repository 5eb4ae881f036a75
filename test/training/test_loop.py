import pytest
import torch

from training import loop


def test_the_chosen_gpu_is_the_current_one_before_anything_is_put_on_it(tmp_path, monkeypatch):
    """Streams and graphs are made on the current GPU, which starts as the first."""
    current = []

    class Watched(loop.Task):
        def to(self, device):
            raise InterruptedError(current == [device])

    monkeypatch.setattr(loop.processes, "join", lambda name: torch.device("cuda", int(name)))
    monkeypatch.setattr(torch.cuda, "set_device", current.append)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: True)
    machine = loop.Machine("1", threads=1, cuda_graph=True)
    with pytest.raises(InterruptedError, match="True"):
        loop.fit(Watched(), loop.Schedule(1, 1e-3), tmp_path, None, 0, machine)
