import json
from itertools import count, groupby

import numpy as np
import pytest

from test.cli.conftest import dcc  # noqa: F401
from test.messages import OPTICAL, cloud, merged, tf, write_bag


@pytest.fixture
def replay(dcc, tmp_path):  # noqa: F811
    """Records frames, and gives the JSON of `dcc replay` for each frame's objects, in their order.

    A frame is the camera's place, its turn and each object's points, all in base_link. So are the answers,
    if the bag has TF. Instance ids are shuffled, so they say nothing of which object is which.
    """
    numbers, rng = count(), np.random.default_rng(0)

    def run(frames, *, rate=10, with_tf=True):
        records, instances = [], []
        for number, (camera, turn, objects) in enumerate(frames):
            seconds, (points, ids) = 1 + number / rate, merged(*objects)
            instances.append(rng.permutation(len(objects)) + 1)
            message = cloud(
                turn.inv().apply(points - camera), seconds, OPTICAL, instance=instances[-1][ids - 1]
            )
            records += [("/tf", seconds, tf(seconds, at=camera, turn=turn))] * with_tf
            records += [("/objects", seconds, message)]
        bag = write_bag(tmp_path / f"bag{next(numbers)}", records)
        options = ("--target-frame", "base_link") * with_tf
        status, out, errors = dcc("replay", bag, "--json", "--device", "cpu", *options)
        assert not status, errors
        by_frame = groupby(map(json.loads, out.splitlines()), key=lambda answer: answer["stamp"])
        found = [{answer["instance"]: answer for answer in answers} for _, answers in by_frame]
        return [[answers[each] for each in order] for answers, order in zip(found, instances, strict=True)]

    return run
