import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image

from dcc_perception.evaluation import draft
from dcc_perception.outputs.pictures import SIZE
from test.messages import OPTICAL, cloud, merged, tabletop, tf, write_bag

START = 1_700_000_000
STORED = Path(__file__).parents[1] / "stored" / "truth"


def record(scene, *frames):
    """Each frame is its stamp and its objects' names, in the order of their ids."""
    clouds = [(stamp, *merged(*(scene[name] for name in names))) for stamp, *names in frames]
    rows = [cloud(points, stamp, instance=ids) for stamp, points, ids in clouds]
    write_bag(Path("in"), [("/objects", START + number, row) for number, row in enumerate(rows)])


@pytest.fixture
def desk(dcc, scene):
    """A mug and a bowl in three frames. Their ids change places in the last."""
    record(scene, (START, "mug", "bowl"), (START + 1, "mug", "bowl"), (START + 2, "bowl", "mug"))


@pytest.fixture
def evaluate(dcc):
    def run(truth, *options):
        Path("reviewed.csv").write_text(truth)
        status, out, errors = dcc("evaluate", "in", "--truth", "reviewed.csv", "--json", *options)
        return errors if status else json.loads(out)

    return run


def drafted(dcc, *options):
    dcc("replay", "in", "--write-truth", "t.csv", *options)
    return Path("t.csv").read_text().replace(",no,", ",yes,")


def test_a_draft_has_a_row_and_a_picture_for_each_track_and_counts_once_reviewed(dcc, desk, evaluate):
    Path("t.png").write_text("mine")
    rows = list(csv.DictReader(drafted(dcc).splitlines()))
    runs = [(row["class"], re.sub(r"@\S+", "", row["seen_in"])) for row in rows]
    assert runs == [("mug", "1-2#1 3#2"), ("bowl", "1-2#2 3#1")]
    assert Image.open("t_2.png").width == 2 * SIZE and Path("t.png").read_text() == "mine"
    assert "no row is reviewed" in evaluate(Path("t.csv").read_text())


@pytest.mark.parametrize("name", ["by_frame.csv", "by_track.csv", "by_place.csv"])
@pytest.mark.parametrize("tracking", ["--tracking", "--no-tracking"])
def test_stored_truth_scores_every_sighting_with_or_without_tracks(desk, evaluate, name, tracking):
    report = evaluate((STORED / name).read_text(), tracking)
    assert (report["precision"], report["accuracy"], report["counts"]["known objects"]) == (1, 1, 6)


def test_a_long_track_goes_on_in_another_row(dcc, desk, evaluate, monkeypatch):
    monkeypatch.setattr(draft, "_MAX_RUNS", 1)
    truth = drafted(dcc)
    assert len(truth.splitlines()) == 7 and evaluate(truth)["counts"]["known objects"] == 6


def test_rows_of_one_track_are_one_object_whose_changes_are_counted(desk, evaluate):
    report = evaluate("track,class,seen_in\nA,mug,1-2#1\nA,mug,3#1\nB,bowl,1-2#2\n")
    assert (report["track_changes"], report["label_changes"], report["sightings"]) == (1, 1, 5)
    report = evaluate((STORED / "by_track.csv").read_text())
    assert (report["track_changes"], report["label_changes"]) == (0, 0)
    # Ids that pass from one class to another say nothing of which object is which.
    assert evaluate((STORED / "by_frame.csv").read_text())["track_changes"] is None


def test_a_row_may_name_only_a_track(dcc, desk, evaluate):
    track = json.loads(dcc("replay", "in", "--json")[1].splitlines()[0])["track"]
    assert evaluate(f"track,class\n{track},mug\n")["per_class"]["mug"]["objects"] == 3


def test_answers_with_no_truth_cost_precision_unless_their_row_is_unreviewed(dcc, desk, evaluate):
    mug = "class,reviewed,track,seen_in\nmug,yes,1,1-2#1 3#2\n"
    report = evaluate(mug)
    assert (report["precision"], report["matched_precision"], report["accuracy"]) == (0.5, 1, 1)
    first, second = dcc("evaluate", "in", "--truth", "reviewed.csv")[1].splitlines()[3:5]
    assert first.startswith("precision") and "50.0%" in first and second.startswith("accuracy")
    assert evaluate(mug + "bowl,no,2,1-2#2 3#1\n")["precision"] == 1


def test_unmatched_rows_are_misses_and_names_stay_text(dcc, desk, evaluate):
    truth = drafted(dcc).replace("bowl", "<b>apple") + "7,1,Mug,yes\n"
    report = evaluate(truth, "--html", "r.html")
    assert (report["accuracy"], report["matched_accuracy"], report["rejection"]) == (3 / 4, 1, 0)
    assert report["unmatched"] == [{"line": 4, "stamp": "7.000000000", "instance": 1, "class": "Mug"}]
    assert "exists already" in evaluate(truth, "--html", "r.html")
    page = Path("r.html").read_text()
    assert "<b>apple" not in page and "&lt;b&gt;apple" in page and page.count("data:image/png") == 1


def test_a_draft_keeps_a_formula_as_text(dcc, desk, evaluate):
    Path("p.yaml").write_text("classes: {'=1+1': {parts: [container]}}")
    options = "--prior", "p.yaml", "--min-confidence", "0"
    truth = drafted(dcc, *options)
    assert ",'=1+1," in truth and evaluate(truth, *options)["accuracy"] == 1


def test_stamps_that_never_change_are_taken_in_order(dcc, scene, evaluate):
    record(scene, (0, "mug"), (0, "bowl"), (0, "bottle"))
    by_stamp = "stamp,instance,class\n0,1,mug\n0,1,bowl\n0,1,bottle\n"
    for truth in (drafted(dcc), by_stamp):
        report = evaluate(truth)
        assert (report["accuracy"], report["counts"]["known objects"]) == (1, 3)
    assert "3 objects but 2 rows" in evaluate(by_stamp.replace("0,1,bowl\n", ""))


@pytest.mark.parametrize(
    ("mug", "bowl", "problem"),
    [
        ("1700000000.12", "1700000002.1", ""),
        ("1700000000", "1700000002", "after rounding, stamp 1700000002 fits 2 messages"),
        ("1700000000", "1700000002.098", ""),
        ("1.70000000012E+18", "1700000002100000000", ""),
        ("1.70E+09", "1.70E+09", "rounding"),
        ("1700000000.12", "1700000000.12", "same stamp and instance as line 2"),
        ("5", "6", "no row matches"),
    ],
)
def test_a_rounded_stamp_matches_only_where_one_message_can_be_meant(scene, evaluate, mug, bowl, problem):
    record(scene, (START + 0.123, "mug"), (START + 2.098, "bowl"), (START + 2.3, "mug"))
    report = evaluate(f"stamp,instance,class\n{mug},1,mug\n{bowl},1,bowl\n")
    assert problem in report if problem else report["accuracy"] == 1


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ("1600000000.5,mug,1,1#1", "frame 1 is stamped 1700000000.0"),
        (",mug,1,1-999999999#1", "there is no frame 999999999"),
        (",mug,1,1-2#1\n,bowl,2,2#1", "line 3: the same frame and instance as line 2"),
    ],
)
def test_truth_that_is_not_this_bags_is_refused(desk, evaluate, rows, problem):
    assert problem in evaluate(f"stamp,class,track,seen_in\n{rows}\n")


def test_a_draft_follows_its_objects_though_they_are_numbered_otherwise(dcc, scene, evaluate):
    def film(*order):
        shutil.rmtree("in", ignore_errors=True)
        moved = [{name: scene[name] + (0.015 * step, 0, 0) for name in order} for step in range(8)]
        clouds = [merged(*frame.values()) for frame in moved]
        rows = [
            ("/objects", START + n, cloud(xyz, START + n, instance=ids))
            for n, (xyz, ids) in enumerate(clouds)
        ]
        write_bag(Path("in"), rows)

    film("mug", "bowl", "bottle")
    truth = drafted(dcc)
    film("bottle", "mug", "bowl")
    report = evaluate(truth)
    assert (report["accuracy"], report["precision"], report["counts"]["known objects"]) == (1, 1, 24)
    # The can takes the mug's id, but neither its place nor its class.
    film("can", "bowl", "bottle")
    report = evaluate(truth)
    assert report["confusion"]["mug"] == {"(no object)": 8} and report["counts"]["answers with no truth"] == 8


def test_the_segmenters_ids_count_only_if_the_user_vouches_for_them(dcc, scene, evaluate):
    frame = cloud(tabletop(scene["mug"], scene["bottle"]), frame=OPTICAL)
    write_bag(Path("in"), [("/points", 1, frame), ("/tf_static", 2, tf())])
    truth = drafted(dcc, "--segment")
    assert evaluate(truth, "--segment")["accuracy"] == 1
    by_id = re.sub(r"@\S+", "", truth)
    for old in (by_id, (STORED / "by_frame.csv").read_text(), "track,class\n1,mug\n"):
        assert re.search("reviewed.csv:2: .* --write-truth new.csv", evaluate(old, "--segment"))
    assert evaluate(by_id, "--segment", "--trust-ids")["accuracy"] == 1
