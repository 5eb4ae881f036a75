import pytest

from dcc_perception import DccError
from dcc_perception.recognition.prior.fields import Field


@pytest.fixture
def read(tmp_path):
    def write_and_read(text):
        (tmp_path / "p.yaml").write_text(text, encoding="utf-8")
        return Field.from_file(tmp_path / "p.yaml", 10_000_000).entries()

    return write_and_read


@pytest.mark.parametrize(
    "line",
    [
        "extends:default",
        "Extends default",
        "extends = default",
        "extends：default",
        "extend;defaults",
        "format:2",
    ],
)
@pytest.mark.parametrize("before", ["", "# mine: new\n", "My kitchen\n"])
def test_a_mistyped_first_setting_is_never_taken_for_a_title(read, before, line):
    with pytest.raises(DccError, match=f"p.yaml:{1 + bool(before)}: cannot read '{line}'"):
        read(f"{before}{line}\nclasses: {{}}\n")


@pytest.mark.parametrize("text", ["classes: {}\n---\nextends:default\n", "classes: {}\n\nextends:default\n"])
def test_nor_is_a_later_one_dropped(read, text):
    with pytest.raises(DccError, match="p.yaml:[34]"):
        read(text)


@pytest.mark.parametrize("around", ["{}", "width: 0,7\n{}\n", "{}\nwidth: 0.7", "{}  # 0,5\nwidth: 1-1,2"])
@pytest.mark.parametrize(
    ("value", "metres"),
    [
        ("0,5", [0.5]),
        ("1,5-2", [1.5, 2]),
        ("1,5; 2,5 cm", [0.015, 0.025]),
        ("1, 5", [1, 5]),
        ("[1,5]", [1, 5]),
        ("0.5,1", [0.5, 1]),
        ("1,5", "write 1.5 for one number, or 1-5 for a range"),
        ("15,30 CM", "two ways"),
        ("1,200-1,500 mm", "thousands"),
    ],
)
def test_a_comma_has_one_reading_wherever_it_stands(read, around, value, metres):
    height = read(around.format(f"height: {value}"))["height"]
    if isinstance(metres, str):
        with pytest.raises(DccError, match=metres):
            height.numbers(lengths=True)
    else:
        assert height.numbers(lengths=True) == metres


def test_of_several_merges_the_first_wins_and_the_own_key_beats_all(read):
    merged = read("a: &a {x: 1, y: 1}\nb: &b {X: 2, y: 2, z: 2}\nc: {<<: [*a, *b], y: 3}")["c"].entries()
    assert {name: field.text() for name, field in merged.items()} == {"x": "1", "y": "3", "z": "2"}
    with pytest.raises(DccError, match="'<<' is listed twice"):
        read("a: &a {x: 1}\n<<: *a\n<<: {y: 2}")


def chained(link):
    return "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{{link.format(n) * 9}}}\n" for n in range(8))


@pytest.mark.parametrize(
    "text",
    [
        chained("<<: *a{}, "),
        chained("k: [*a{}], "),
        "a: &a {<<: *a}",
        "a: " + "[" * 40 + "]" * 40,
        f"a: &a {'lid,' * 250_000}\nb: [{'*a,' * 100}]",
    ],
    ids=range(5),
)
def test_a_file_that_would_unfold_without_end_is_refused(read, text):
    with pytest.raises(DccError, match="past the limit"):
        read(text)
