from io import BytesIO

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognition.prior.examples import decode_example, encode_example

POINTS = np.random.default_rng(0).random((40, 3))
STORED = encode_example(POINTS, np.array([0, 0, 1.0]), None)


def archive(**arrays):
    content = BytesIO()
    np.savez_compressed(content, **{"format": 1, "points": POINTS} | arrays)
    return content.getvalue()


def test_map_coordinates_lose_nothing():
    far = np.array([5e5, 4e6, 30])
    example = decode_example(encode_example(POINTS + far, None, far))
    assert np.allclose(example.points - example.viewpoint, POINTS, atol=1e-6)


@given(st.integers(0, len(STORED) - 1), st.integers(0, 255), st.booleans())
def test_a_damaged_file_is_refused_or_read_right(place, byte, cut):
    try:
        example = decode_example(STORED[:place] + bytes([byte]) + (b"" if cut else STORED[place + 1 :]))
    except DccError:
        return
    assert np.array_equal(example.points, decode_example(STORED).points)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no file .*move both"),
        (archive(format=2), "newer release"),
        (archive(points=np.zeros((10**6, 3))), "not an example"),
        (archive(points=np.array([print], object)), "not an example"),
        (archive(colours=np.zeros((3, 3), np.uint8)), "damaged"),
    ],
    ids=range(5),
)
def test_a_bad_example_is_named_with_its_class(tmp_path, content, message):
    (tmp_path / "p.yaml").write_text("classes:\n  tub: {parts: [a], examples: [t.npz]}")
    if content:
        (tmp_path / "t.npz").write_bytes(content)
    with pytest.raises(DccError, match=f"p.yaml:2: class 'tub': examples: .*{message}"):
        load_prior(tmp_path / "p.yaml", ["a"])
