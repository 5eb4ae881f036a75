import errno
from pathlib import Path

import pytest

from dcc_perception import DccError
from dcc_perception.files import new_file, refuse_existing, unused_name, whole_or_nothing


def test_a_full_disk_leaves_the_old_file_and_no_stub(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(OSError, match="No space.*/a.txt"), whole_or_nothing(tmp_path / "a.txt") as draft:
        draft.write_text("ha")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(DccError, match="exists already"), new_file(tmp_path / "a.txt") as draft:
        draft.write_text("ours")
        (tmp_path / "a.txt").write_text("theirs")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["theirs"]


def test_two_outputs_may_not_share_a_name():
    with pytest.raises(DccError, match="one name"):
        refuse_existing(Path("results"), None, Path("x/../results"))


def test_an_unused_name_counts_on(tmp_path):
    for _ in range(3):
        unused_name(tmp_path / "a.png").touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.png", "a_2.png", "a_3.png"]
