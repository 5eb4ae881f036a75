import pytest

from dcc_perception import DccError
from dcc_perception.evaluation.truth import TruthDraft, read_truth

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
        (CLEAN.replace("1700000000.25", "1.70E+09"), "t.csv:2: .*spreadsheet"),
        (CLEAN.replace(".25", ",25"), "t.csv:2: more cells"),
        (CLEAN.replace(",3,", ",three,"), "t.csv:2: cannot read instance"),
        (CLEAN + "1700000000.250,3,can\n", "t.csv:3: the same stamp and instance as line 2"),
        ("1,2,mug\n", "no line names the columns"),
    ],
)
def test_an_ambiguous_file_is_refused_by_line(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(DccError, match=message):
        read_truth(tmp_path / "t.csv")


def test_a_draft_keeps_a_name_as_text_and_is_not_reviewed(tmp_path):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        TruthDraft(file).add(STAMP + 1, 3, "=1+1", "objects", 0.5)
    [row] = read_truth(tmp_path / "t.csv")
    assert ",'=1+1," in (tmp_path / "t.csv").read_text()
    assert (row.stamp, row.label, row.topic, row.reviewed) == (STAMP + 1, "=1+1", "/objects", False)
