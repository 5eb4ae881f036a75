from types import SimpleNamespace

from dcc_perception.ros.deliveries import Copies, Gaps
from dcc_perception.ros.log import MAX_LINES, Throttled


def test_a_message_sent_twice_is_delivered_twice_whichever_readers_hear_it():
    copies = Copies()
    assert [copies.is_first("same", reader, 0) for reader in (0, 1, 2, 1, 0)] == [
        True,
        False,
        False,
        True,
        False,
    ]


def test_gaps_count_as_lost_until_the_message_comes():
    gaps = Gaps()
    assert [gaps.add(number, 1) for number in (7, 8, 12, 10, 13)] == [0, 0, 3, -1, 0]


def test_a_second_or_a_restarted_publisher_is_no_loss():
    gaps = Gaps()
    assert not any(gaps.add(number, 2) for number in (5, 900, 6, 901, 902, 1, 2, 903))


def test_a_flood_of_distinct_problems_writes_few_lines():
    lines = []
    log = Throttled(SimpleNamespace(warning=lines.append))
    for number in range(1300):
        log.warning(f"no field named f{number}")
    assert len(lines) == MAX_LINES
