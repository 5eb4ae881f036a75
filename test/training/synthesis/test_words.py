import numpy as np
import pytest

from dcc_perception import DccError
from training.synthesis.words import embed

EXPECTED = [[0.5, -1], [1.25, 1], [2, 3]]
GLOVE = "lid 0.5 -1\ntea 2 3\n"


@pytest.mark.parametrize(
    "text",
    [
        GLOVE,
        "2 2\n" + GLOVE + "lid 9 9\n",
        "\ufeffMy vectors\r\n\r\nword,v1,v2\r\nLid,0.5,-1\r\nTEA, 2, 3,\r\n",
        ",v1,v2,word,note\n,0.5,-1,lid,new\n,2,3,tea,old\n",
        ",word,v1,v2\n0,lid,0.5,-1\n1,tea,2,3\n",
        "lid 0,5 -1\ntea 2 3\n",
        "lid;0,5;-1\ntea;2;3e0\n",
        '"lid"\t0.5\t-1\n# note\ntea\t2\t3\n',
        '"lid","0,5","-1"\n"tea","2","3"\n',
    ],
)
def test_a_text_file_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "w.txt").write_text(text, encoding="utf-8")
    assert embed(["Lid", "tea_lid", "tea"], str(tmp_path / "w.txt")).tolist() == EXPECTED


def test_an_npz_may_hold_several_lists_and_whole_phrases(tmp_path):
    np.savez(tmp_path / "w.npz", a_names=["lid"], a_vectors=EXPECTED[:1], names=["tea-lid"], vectors=[[7, 7]])
    assert embed(["lid", "tea lid"], str(tmp_path / "w.npz")).tolist() == [[0.5, -1], [7, 7]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("w.txt", "lid 1 2\n", "no vector for 'tea'"),
        ("w.txt", "lid 1 2\ntea 1 2 3\n", "equally long"),
        ("w.txt", "lid 1 2\ntea 1 x 2 3\n", "w.txt:2"),
        ("w.npz", "hello", "expected `names`"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(DccError, match=message):
        embed(["lid", "tea"], str(tmp_path / name))
