import signal
import sys

import pytest

from dcc_perception.cli.main import main

# As its script would, wherever pip or colcon has put that.
DCC = [sys.executable, "-c", "from dcc_perception.cli.main import main; main()"]


@pytest.fixture
def dcc(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder: (status, output, errors)."""
    monkeypatch.chdir(tmp_path)
    handler = signal.getsignal(signal.SIGTERM)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["dcc", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, errors = capsys.readouterr()
        code = ended.value.code
        return (1, out, errors + code) if isinstance(code, str) else (code, out, errors)

    yield run
    signal.signal(signal.SIGTERM, handler)
