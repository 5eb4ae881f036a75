import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.evaluation.matching import read_names
from dcc_perception.evaluation.places import Place, pair_by_place
from dcc_perception.evaluation.sightings import Run, read_runs, runs_text
from dcc_perception.evaluation.truth import read_truth
from dcc_perception.recognition.prior.fields import identifier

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


PLACES = st.none() | st.builds(Place, *[st.integers(-(10**9), 10**9)] * 3, st.integers(0, 9999))


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(0, 9), st.integers(0, 2**32), PLACES)))
def test_runs_read_as_they_were_written(spans):
    runs = tuple(Run(first, first + more, instance, place) for first, more, instance, place in spans)
    assert read_runs(runs_text(runs)) == runs


@pytest.mark.parametrize(
    ("found", "pairs"),
    [
        ([(1, Place(72, 0, 800, 40)), (2, Place(5, 3, 806, 36))], [(0, 1), (1, 0)]),
        ([(1, Place(0, 15, 800, 35)), (2, Place(0, -5, 800, 35))], [(0, 1)]),
        ([(1, Place(0, 70, 800, 40))], []),
        ([(1, Place(0, 0, 800, 120))], []),
    ],
    ids=["renumbered", "split in two", "a neighbour", "a far larger thing"],
)
def test_a_place_answers_to_one_object_that_lies_there(found, pairs):
    assert pair_by_place([(1, Place(0, 0, 800, 40)), (2, Place(70, 0, 800, 40))], found) == pairs


def test_ids_tell_apart_objects_in_one_place():
    here = Place(0, 0, 0, 40)
    assert pair_by_place([(1, here), (2, here)], [(2, here), (1, here)]) == [(0, 1), (1, 0)]


@pytest.mark.parametrize("name", ["\u00b5sd card", "cafe\u0301 cup", "1 m\u00b2 tile"])
def test_a_class_in_a_table_is_the_class_that_the_prior_spells_so(tmp_path, name):
    (tmp_path / "t.csv").write_bytes(CLEAN.replace("mug", name).encode())
    [row] = read_truth(tmp_path / "t.csv")
    assert identifier(row.label) == identifier(name)


def test_a_class_in_another_encoding_is_refused_and_a_note_is_not(tmp_path):
    (tmp_path / "t.csv").write_bytes("track,class,note\n1,mug,ébréché\n2,théière,\n".encode("cp1252"))
    with pytest.raises(DccError, match=r"t\.csv:3: .*save it as UTF-8"):
        read_truth(tmp_path / "t.csv")


def test_sightings_may_be_a_yaml_list(tmp_path):
    (tmp_path / "t.yaml").write_text("- {track: 1, class: mug, seen_in: [1-15#3, 17#2]}")
    [row] = read_truth(tmp_path / "t.yaml")
    assert row.runs == (Run(1, 15, 3), Run(17, 17, 2))


def test_a_name_in_a_list_has_the_id_of_its_place(tmp_path):
    (tmp_path / "names.json").write_text('{"classes": ["", "cup, paper", "bowl"], "parts": "lid, handle"}')
    names = read_names(tmp_path / "names.json")
    assert names == {"classes": {0: "", 1: "cup, paper", 2: "bowl"}, "parts": {0: "lid", 1: "handle"}}


def test_an_id_that_is_named_twice_is_said_to_be(tmp_path):
    (tmp_path / "names.yaml").write_text("classes: {0: mug, 0: bowl}")
    with pytest.raises(DccError, match="'0' is listed twice"):
        read_names(tmp_path / "names.yaml")
