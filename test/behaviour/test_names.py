import numpy as np

from test.behaviour.things import UP, block, bottle, can, cylinder, ring, shown, vessel


def answers(recognizer, things, rng):
    views = (shown(thing, rng) for thing in things)
    return [recognizer.recognize(points, UP, camera) for _, points, camera in views]


def test_a_mushroom_is_unknown_though_it_has_the_size_and_proportions_of_a_cup(recognizer):
    rng, mushrooms = np.random.default_rng(0), []
    for _ in range(12):
        stalk, width = cylinder(rng.uniform(0.012, 0.02), 0.06), rng.uniform(0.08, 0.11)
        caps = cylinder(width / 2, 0.03, 0.02).at(z=0.05), ring(0, width) - block(1, 1, 0.05)
        mushrooms += [stalk | cap for cap in caps]
    labels = [answer.label for answer in answers(recognizer, mushrooms, rng)]
    assert labels.count("unknown") >= 0.6 * len(labels), labels


def test_everyday_things_in_plain_view_are_named_with_confidence(recognizer):
    things = {
        "bottle": bottle(),
        "bowl": vessel(0.04, 0.055, 0.08),
        "box": block(0.14, 0.09, 0.16),
        "can": can(),
        "cup": vessel(0.028, 0.1, 0.04),
    }
    found = answers(recognizer, [*things.values()] * 3, np.random.default_rng(0))
    sure = [
        each.label == name and each.confidence > 0.7 for each, name in zip(found, [*things] * 3, strict=True)
    ]
    assert np.mean(sure) >= 0.6
