from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.recognition.prior import ObjectClass, Relation, load_prior, shipped_names
from dcc_perception.recognition.prior.reader import MAX_BYTES, MAX_CLASSES
from training.shapes.shape import PARTS

CLEAN = """format: 1
classes:
  kettle:
    parts: [body, handle]
    optional_parts: [lid]
    size: {width: [0.15, 0.3]}
    relations: [lid above body]
"""
KETTLE = ObjectClass(
    "kettle",
    ("body", "handle"),
    ("lid",),
    size={"width": (0.15, 0.3)},
    relations=(Relation("lid", "above", "body"),),
)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("prior") / "mine.yaml"

    def write_and_load(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_prior(path, PARTS)

    return write_and_load


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n\r\n"),
        CLEAN.replace("\n", "\t\n"),
        CLEAN.replace("    ", "\t\t").replace("  k", "\tk"),
        CLEAN.replace("  ", "\xa0\xa0"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("# Küche\n" + CLEAN).encode("utf-8"),
        "---\n" + CLEAN + "---\n",
        "My kitchen classes\n\n" + CLEAN,
        CLEAN.replace("format: 1\n", ""),
        CLEAN.replace("optional_parts", "Optional Parts")
        .replace("handle", "HANDLE")
        .replace("classes", "Classes"),
        *(
            CLEAN.replace("[body, handle]", parts)
            for parts in ("body, handle", "[body; handle,]", "body handle")
        ),
        CLEAN.replace("[body, handle]", "\n      - body\n      -\n      - handle"),
        *(
            CLEAN.replace("[0.15, 0.3]", span)
            for span in ("0.15-0.3", "0.15 to .3", "[0.3, 15e-2]", '["0.15", "0.3"]')
        ),
        *(CLEAN.replace("[0.15, 0.3]", span) for span in ("[15 cm, 300mm]", "15-30 cm", "[0.15m, 0.3m]")),
        *(
            CLEAN.replace(" {width: [0.15, 0.3]}", f"\n      width: {span}")
            for span in ("0,15-0,3", "0,15; 0,3", "0,15, 0,3", "0.15,0.3", "15, 30 cm")
        ),
        CLEAN + "    rare_parts:\n",
        CLEAN.replace("    optional_parts: [lid]", "    <<: {optional_parts: [lid], parts: [cap]}"),
    ],
)
def test_a_prior_reads_the_same_however_it_was_typed(load, content):
    assert load(content).classes == (KETTLE,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "handle]",
            "handel]",
            "mine.yaml:4: class 'kettle': parts: unknown part 'handel'; did you mean 'handle'",
        ),
        ("[body, handle]", "[on, off, 1]", "class 'kettle': parts: unknown part 'on'"),
        (
            "optional_parts",
            "optinal_parts",
            "class 'kettle': unknown key 'optinal_parts'; did you mean 'optional_parts'",
        ),
        (
            "classes:",
            "classes:\n  Kettle: {parts: [body]}",
            "class 'kettle' is listed twice .first on line 3",
        ),
        ("    size", "    parts: [lid]\n    size", "class 'kettle': 'parts' is listed twice"),
        ("[lid]", "[handle]", "'handle' is listed twice"),
        ("kettle", "Unknown", "reserved"),
        ("[0.15, 0.3]", "[15, 30]", "size: width: .*metres"),
        ("[0.15, 0.3]", "[0,15, 0,3]", "decimal point"),
        ("[0.15, 0.3]", "[-1, .nan]", "positive numbers"),
        ("lid above", "cap above", "'cap' is not a part of this class"),
        ("above", "over", "PART above PART"),
        ("format: 1", "format: 2", "reads format 1"),
        ("[body, handle]", "[body, handle", "not YAML"),
        ("    parts: [body, handle]\n", "", "no parts"),
        ("relations: [lid above body]", "affordances: {lid: [lift]}", "unknown affordance 'lift'"),
        (CLEAN, "", "empty"),
        (CLEAN, CLEAN + "---\n" + CLEAN, "several YAML documents"),
    ],
)
def test_an_error_names_the_place_and_the_cure(load, old, new, message):
    with pytest.raises(DccError, match=message):
        load(CLEAN.replace(old, new))


def test_extending_the_default_adds_and_replaces_classes(load):
    prior = load("extends: default\n" + CLEAN + "  mug: {parts: [container]}")
    assert len(prior.classes) == len(shipped_names()) + 1
    assert prior.classes[prior.names.index("mug")].parts == ("container",)
    assert prior.affordances["handle"] == ("grasp",)


def test_limits_are_enforced(load):
    with pytest.raises(DccError, match="limit"):
        load("#" * (MAX_BYTES + 1))
    with pytest.raises(DccError, match="limit is 2,000"):
        load("classes:\n" + "".join(f"  c{n}: {{parts: [lid]}}\n" for n in range(MAX_CLASSES + 1)))


@given(
    st.dictionaries(
        st.from_regex("[a-t0-9][a-t0-9_]{0,8}", fullmatch=True) | st.sampled_from(["on", "no", "null", "1"]),
        st.lists(st.sampled_from(PARTS[1:]), min_size=1, unique=True),
        min_size=1,
    )
)
def test_every_class_that_is_written_is_read(load, classes):
    prior = load(yaml.safe_dump({"classes": {name: {"parts": parts} for name, parts in classes.items()}}))
    assert {entry.name: list(entry.parts) for entry in prior.classes} == classes


@given(st.integers(0, len(CLEAN)), st.integers(0, 6), st.text("[]{}:,-&*!<#\n 1e.a", max_size=6))
def test_a_damaged_prior_loads_or_names_its_file(load, start, length, junk):
    try:
        assert all(
            entry.parts and min(min(entry.ranges())) > 0
            for entry in load(CLEAN[:start] + junk + CLEAN[start + length :]).classes
        )
    except DccError as error:
        assert "mine.yaml" in str(error)


def test_a_comma_in_a_count_separates_a_range(load):
    assert load(CLEAN + "    counts:\n      handle: 1,2").classes[0].counts == {"handle": (1, 2)}


def test_a_model_that_lacks_a_part_gets_the_shipped_classes_before_the_first_that_needs_it(recognizer):
    assert recognizer.prior.names == shipped_names()
    older = load_prior(None, [name for name in recognizer.part_names if name not in ("dial", "cap")])
    assert older.names == shipped_names()[: shipped_names().index("clock")]
    assert "cap" not in older.affordances and all("cap" not in entry.all_parts for entry in older.classes)


@pytest.mark.parametrize("file", ["examples/more_classes.yaml", "training/measures/described_classes.yaml"])
def test_the_described_classes_are_new_to_the_shipped_model(recognizer, file):
    prior = load_prior(Path(__file__).parents[3] / file, recognizer.part_names)
    shipped = len(recognizer.prior.classes)
    assert prior.classes[:shipped] == recognizer.prior.classes and len(prior.classes) >= shipped + 3
