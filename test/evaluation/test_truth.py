import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.evaluation.sightings import Run, read_runs, runs_text
from dcc_perception.evaluation.truth import read_truth

STAMP = 1_700_000_000_250_000_000
CLEAN = "stamp,instance,class\n1700000000.25,3,mug\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.csv", CLEAN),
        (
            "t.csv",
            "\ufeffRun, day 2\r\n\r\n Class ; Time (s); Instance ID\r\n;;\r\nmug;1700000000,25;3.0\r\n",
        ),
        ("t.tsv", "# stamp\tinstance\tlabel\tnote\n1700000000250000000\t3\tmug\tchipped, blue\n"),
        ("t.txt", "sec nanosec instance class\n1700000000  250000000 3 mug\n"),
        ("t.csv", 'stamp,instance,class,reviewed\n"1,700,000,000.25",3,"mug",TRUE\n'),
        ("t.csv", "stamp;instance;class\n1.700.000.000,25;3;mug\n"),
        ("t.csv", 'stamp,instance,note,class\n1700000000.25,3,"two\nlines",mug\n'),
        ("t.yaml", "- {stamp: 1700000000.25, instance: 3, class: mug}"),
        (
            "t.yml",
            "objects:\n  - Stamp: {sec: 1700000000, nanosec: 250000000}\n    instance: 3\n    label: mug",
        ),
    ],
)
def test_truth_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    [row] = read_truth(tmp_path / name)
    assert (row.stamp, row.instance, row.label, row.reviewed) == (STAMP, 3, "mug", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("track,class,seen_in\n1,mug,3-1#2\n", "t.csv:2: cannot read '3-1#2' in seen_in"),
        (CLEAN + ",3,can\n", "t.csv:3: no stamp and no track"),
        (CLEAN.replace(".25", ",25"), "t.csv:2: more cells"),
        (CLEAN.replace(",3,", ",three,"), "t.csv:2: cannot read instance"),
        ("1,2,mug\n", "no line names the columns"),
    ],
)
def test_an_ambiguous_file_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(DccError, match=message):
        read_truth(tmp_path / "t.csv")


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 9), st.integers(0, 2**32))))
def test_runs_read_as_they_were_written(spans):
    runs = tuple(Run(first, first + more, instance) for first, more, instance in spans)
    assert read_runs(runs_text(runs)) == runs
