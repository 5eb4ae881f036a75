import json

import pytest


def test_the_ratios_come_from_the_times_of_the_same_run(dcc):
    report = json.loads(dcc("bench", "--rounds", "1", "--no-node", "--json")[1])
    times, figures = report["ms"], report["figures"]
    assert figures["recognize, in G"] == pytest.approx(times["recognize"]["p50"] / times["G"]["p50"])
    assert {"baseline", "eight objects", "large object", "1000 classes"} <= set(times)
