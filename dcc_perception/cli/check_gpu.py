"""`dcc check-gpu`."""

import json

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.resources import demo_objects


def check_gpu(
    device: common.Device = "cuda",
    prior: common.Prior = None,
    model: common.Model = None,
    as_json: common.Json = False,
) -> None:
    """Check that a GPU gives the CPU's answers, and time both."""
    from dcc_perception.recognizer import Recognizer

    gpu = Recognizer(model, prior, device)
    if gpu.device == "cpu":
        raise DccError("there is no GPU to check; `dcc bench` times the CPU")
    from dcc_perception.benchmark.gpu import (
        MIN_SEGMENT_AGREEMENT,
        compare,
        compare_across_priors,
        compare_segments,
        speed,
    )

    cpu, objects = Recognizer(model, prior, "cpu"), [*demo_objects().values()]
    agreements = [*compare(cpu, gpu, objects), compare_across_priors(cpu, gpu, objects[0])]
    same_segment = compare_segments(gpu.device)
    speeds = {each.device: speed(each, objects) for each in (gpu, cpu)}
    if as_json:
        print(
            json.dumps(
                {
                    "agreement": [each._asdict() for each in agreements],
                    "same_segment": same_segment,
                    "speed": speeds,
                }
            )
        )
    else:
        rows = [["batch", "priors", "same class", "largest gap in confidence", "points with the same part"]]
        for batch, count, same, gap, points, priors in agreements:
            rows.append([str(batch), str(priors), f"{same} of {count}", f"{gap:.5f}", f"{points:.2%}"])
        common.print_table(rows, f"{gpu.device} against the CPU")
        print(f"Pixels with the same segment: {same_segment:.2%}")
        rows = [[name, *(f"{own[name]:,.2f}" for own in speeds.values())] for name in speeds["cpu"]]
        common.print_table([["speed", *speeds], *rows])
    if same_segment < MIN_SEGMENT_AGREEMENT or not all(each.holds for each in agreements):
        raise DccError(f"{gpu.device} does not give the CPU's answers; set the device to cpu")
