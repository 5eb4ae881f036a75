import json
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.geometry.points import valid_rows
from dcc_perception.inputs.pointcloud2 import DATATYPES, Cloud
from test.messages import cloud


@given(
    st.tuples(st.integers(1, 4), st.integers(1, 5)),
    st.permutations("xyz"),
    st.sampled_from([3, 5, 7, 8]),
    st.tuples(st.integers(0, 5), st.integers(0, 9)),
    st.booleans(),
    st.sampled_from(["right", "zero", "whole cloud"]),
)
def test_any_layout_gives_its_points(shape, order, datatype, padding, big, row_step):
    (height, width), (gap, row_gap) = shape, padding
    dtype = np.dtype(DATATYPES[datatype]).newbyteorder(">" if big else "<")
    points = np.random.default_rng(0).integers(-99, 99, (height, width, 3))
    stride, row_gap = dtype.itemsize + gap, row_gap * (row_step == "right")
    data = b"".join(
        b"".join(
            np.array(point["xyz".index(axis)], dtype).tobytes() + b"\xff" * gap
            for point in row
            for axis in order
        )
        + b"\xff" * row_gap
        for row in points
    )
    message = Message(
        height=height,
        width=width,
        fields=[Message(name=axis, offset=n * stride, datatype=datatype) for n, axis in enumerate(order)],
        point_step=3 * stride,
        row_step={"right": len(data) // height, "zero": 0, "whole cloud": len(data)}[row_step],
        is_bigendian=big,
        data=data,
    )
    assert np.array_equal(Cloud(message).points(), points.reshape(-1, 3))


@given(
    st.sampled_from(["height", "width", "point_step", "row_step"]),
    st.integers(0, 2**32 - 1) | st.integers(0, 70),
)
def test_a_wrong_number_gives_points_or_a_clear_error(name, value):
    message = cloud(np.ones((4, 3)))
    setattr(message, name, value)
    try:
        points = Cloud(message).points()
    except DccError as error:
        assert any(word in str(error) for word in ("bytes", "limit", "point_step"))
    else:
        assert (points == 1).all() and len(points) in (0, 4)


def test_errors_name_the_sizes_and_the_fields():
    message = cloud(np.ones((4, 3)))
    message.fields.pop()
    with pytest.raises(DccError, match="no field 'z'; its fields are 'x', 'y'"):
        Cloud(message).points()
    message.data = message.data[:40]
    with pytest.raises(DccError, match="has 40 bytes.* need 48"):
        Cloud(message)


def test_nan_infinity_and_the_origin_are_invalid():
    points = [(1, 2, 3), (np.nan, 0, 1), (np.inf, 0, 1), (0, 0, 0), (0, 0, 1)]
    assert valid_rows(Cloud(cloud(points)).points()).tolist() == [True, False, False, False, True]


def test_clouds_from_real_drivers(real_data):
    if not (cases := real_data.parent / "cases" / "clouds.json").is_file():
        pytest.skip(f"the drivers' messages are not in {cases}")
    for case in json.loads(cases.read_text()):
        fields = case["message"] | {"data": bytes.fromhex(case["message"]["data_hex"])}
        message = Message(**fields | {"fields": [Message(**field) for field in fields["fields"]]})
        if "error" in case:
            with pytest.raises(DccError):
                Cloud(message).points()
        else:
            points = Cloud(message).points()
            assert np.allclose(points[valid_rows(points)], np.reshape(case["points"], (-1, 3))), case["name"]


def test_an_empty_cloud_has_no_ids():
    assert not len(Cloud(cloud([], instance=0)).ids("instance"))
