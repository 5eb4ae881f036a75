import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from threading import Barrier, BrokenBarrierError

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.geometry.vectors import UP
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognition.prior.examples import encode_example
from dcc_perception.teaching import lesson as lessons
from dcc_perception.teaching.lesson import teach_class

BLOCK = (
    "# Mine\nextends: default\nclasses:\n    tub:   # big\n        parts:\n        - container\n"
    "        size: {width: 50-70 cm}\n\n# Tags\naffordances:\n    lid: [grasp]"
)
LAYOUTS = {
    "blocks": BLOCK.encode(),
    "windows": BLOCK.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": BLOCK.encode("utf-16"),
    "tabs": BLOCK.replace("    ", "\t").encode(),
    "fenced": f"My classes\n```yaml\n{BLOCK}\n```\n".encode(),
    "brackets": "classes: {tub: {parts: [container],},  # café\n}\n".encode(),
    "json": b'{"extends": "default",\n\t"classes": {"tub": {"parts": ["container"], "examples": []}}}',
    "one line a class": b"classes:\n  tub: {parts: [container]}",
    "blank examples": b"classes:\n  tub:\n    examples:\n    parts: container\n",
    "no classes": b"extends: default\n",
    "blank classes": b"classes:  # none yet\nextends: default\n",
    "empty classes": b"extends: default\nclasses: {}\n",
}


def teach(path, name, points, recognizer):
    return teach_class(path, name, [encode_example(points, UP, None)], recognizer.changed(prior=path))


def words(content):
    return re.findall(r"[\w#-]+", content.decode("utf-16" if content[0] == 255 else "utf-8"))


def keeps(before, after):
    """Whether every word and comment is still there, in order."""
    rest = iter(words(after))
    return all(word in rest for word in words(before)) and (b"\r" in before) == (b"\r" in after)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["tub", "on: [a] #1, née", "mug"])
def test_the_rest_of_the_file_stays_as_it_was(tmp_path, recognizer, scene, layout, name):
    path = tmp_path / "p.yaml"
    path.write_bytes(LAYOUTS[layout])
    before = {entry.name: entry for entry in load_prior(path, recognizer.part_names).classes}
    teach(path, name, scene["bowl"], recognizer)
    assert keeps(LAYOUTS[layout], path.read_bytes())
    teach(path, name, scene["hat"], recognizer)
    after = {entry.name: entry for entry in load_prior(path, recognizer.part_names).classes}
    assert len(after[name].examples) == 2 and [*after] == [*(before | {name: None})]
    assert all(replace(after[each], examples=()) == before[each] for each in before)


def test_a_class_goes_before_the_comments_of_the_next_section(tmp_path, recognizer, scene):
    path, text = tmp_path / "p.yaml", BLOCK.replace("        - container", "            - container")
    path.write_text(text)
    for scan in ("bowl", "hat"):
        teach(path, "vat", scene[scan], recognizer)
        head, _, tail = text.partition("\n\n# Tags")
        after = path.read_text()
        assert after.startswith(f"{head}\n    vat:\n        parts: [") and after.endswith(
            f"npz\n\n# Tags{tail}\n"
        )


def test_an_edited_description_is_never_written_over(tmp_path, recognizer, scene):
    path = tmp_path / "p.yaml"
    first = teach_class(path, "tub", [encode_example(scene["bowl"], UP, None)], recognizer)
    path.write_text(path.read_text().replace("    tipped", "    # Measured.\n    tipped"))
    second = teach(path, "tub", scene["hat"], recognizer)
    assert not second.described and second.taught.size == first.taught.size
    assert "# Measured." in path.read_text() and len(second.taught.examples) == 2


def test_an_edit_that_would_change_another_class_leaves_no_trace(tmp_path, recognizer, mug):
    path, text = tmp_path / "p.yaml", "classes:\n  tub: &both {parts: [container]}\n  vat: *both\n"
    path.write_text(text)
    with pytest.raises(DccError, match="as it was"):
        teach(path, "tub", mug, recognizer)
    assert [*tmp_path.iterdir()] == [path] and path.read_text() == text


def test_a_reload_embeds_only_the_new_examples(tmp_path, recognizer, scene, monkeypatch):
    path, calls, embed = tmp_path / "p.yaml", [], recognizer.runner.embed
    teach_class(path, "tub", [encode_example(scene["bowl"], UP, None)], recognizer)
    running = recognizer.changed(prior=path)
    teach(path, "topper", scene["hat"], recognizer)
    monkeypatch.setattr(recognizer.runner, "embed", lambda row: calls.append(row) or embed(row))
    assert running.changed(prior=path).prior.names[-2:] == ("tub", "topper") and len(calls) == 1


def test_examples_of_a_shipped_class_never_count_against_it(tmp_path, recognizer, scene):
    lesson = teach_class(tmp_path / "p.yaml", "mug", [encode_example(scene["laptop"], UP, None)], recognizer)
    (judgement,) = recognizer.changed(prior=lesson.prior).judge_many([scene["mug"]], UP)
    assert np.all(judgement.terms["examples"] >= 0)


@pytest.mark.parametrize("names", [("tub", "topper"), ("tub", "tub")])
def test_two_lessons_at_once_lose_nothing(tmp_path, recognizer, scene, monkeypatch, names):
    path, both, write = tmp_path / "p.yaml", Barrier(2), lessons._write

    def write_once_the_other_has_read(*arguments):
        with suppress(BrokenBarrierError):
            both.wait(1)
        write(*arguments)

    monkeypatch.setattr(lessons, "_write", write_once_the_other_has_read)
    scans = [[encode_example(scene[name], UP, None)] for name in ("bowl", "hat")]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(teach_class, [path] * 2, names, scans, [recognizer] * 2))
    taught = load_prior(path, recognizer.part_names).classes
    assert sorted(entry.name for entry in taught for _ in entry.examples) == sorted(names)
