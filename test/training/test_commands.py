import runpy
import sys

import numpy as np
import pytest


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("name", ["check_scans", "demo_frame", "demo_scene"])
def test_asking_for_help_leaves_the_shipped_file_alone(name, monkeypatch, capsys):
    monkeypatch.setattr(np, "savez_compressed", lambda path, **_: pytest.fail(f"wrote {path}"))
    monkeypatch.setattr(sys, "argv", [name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_module(f"training.{name}", run_name="__main__")
    assert "usage" in capsys.readouterr().out
