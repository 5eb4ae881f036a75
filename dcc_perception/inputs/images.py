"""Decodes sensor_msgs/Image and CompressedImage."""

import struct
import zlib
from io import BytesIO
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import PIL.Image
import zstandard
from numpy.typing import NDArray

from dcc_perception.arrays import Colours
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import MAX_POINTS
from dcc_perception.inputs.message_types import AnyImage, CompressedImage, Image
from dcc_perception.inputs.rvl import decode_rvl

_DEPTHS = {"16UC1": "u2", "mono16": "u2", "32FC1": "f4"}
_MASKS = {"mono8": "u1", "8UC1": "u1", "16SC1": "i2", "32SC1": "i4", **_DEPTHS}
# Each encoding's channels, and which of them are red, green and blue.
_COLOURS = {
    "rgb8": (3, slice(None)),
    "rgba8": (4, slice(3)),
    "bgr8": (3, slice(None, None, -1)),
    "8UC3": (3, slice(None, None, -1)),
    "bgra8": (4, slice(2, None, -1)),
    "8UC4": (4, slice(2, None, -1)),
    "mono8": (1, slice(None)),
}
# compressedDepth starts with a format code, and the two numbers that turn 32FC1's codes into metres.
_DEPTH_HEADER = struct.Struct("<iff")
_RVL_SIZE = struct.Struct("<II")
# The zstd transport starts with the height, width, byte order, step and the encoding's length.
_ZSTD_HEADER = struct.Struct("<IIBII")
_WIDEST_PIXEL = 8  # bytes, with any padding


def unzipped(message: AnyImage) -> AnyImage:
    """The raw image that the zstd transport carries; any other image as it is."""
    if getattr(message, "format", "") != "zstd":
        return message
    data = bytes(message.data)
    try:
        height, width, is_bigendian, step, letters = _ZSTD_HEADER.unpack_from(data)
        _check_size(width, height)
        start, size = _ZSTD_HEADER.size + letters, max(height * min(step, width * _WIDEST_PIXEL), 1)
        if data.startswith(zstandard.FRAME_HEADER, start):
            pixels = zstandard.ZstdDecompressor().stream_reader(data[start:]).read(size)
        else:  # Jazzy's is gzip, whatever its name.
            pixels = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(data[start:], size)
    except (struct.error, zlib.error, zstandard.ZstdError) as error:
        raise DccError("the image on the zstd transport is damaged") from error
    encoding = data[_ZSTD_HEADER.size : start].decode(errors="replace")
    layout = {"height": height, "width": width, "is_bigendian": is_bigendian, "step": step}
    return cast(Image, SimpleNamespace(header=message.header, encoding=encoding, data=pixels, **layout))


def decode_depth(message: AnyImage) -> NDArray[Any]:
    """`[height, width]`: uint16 or float32, in the camera's own unit."""
    if not hasattr(message := unzipped(message), "format"):
        return _one_channel(message, _DEPTHS, "depth")
    message = cast(CompressedImage, message)
    if "compressedDepth" not in message.format:
        return _sixteen_bits(bytes(message.data))
    data = bytes(message.data)
    if len(data) < _DEPTH_HEADER.size + _RVL_SIZE.size:
        raise DccError(f"the compressedDepth image has only {len(data)} bytes")
    (_, numerator, offset), packed = _DEPTH_HEADER.unpack_from(data), data[_DEPTH_HEADER.size :]
    if "rvl" in message.format:
        width, height = _RVL_SIZE.unpack_from(packed)
        _check_size(width, height)
        codes = decode_rvl(packed[_RVL_SIZE.size :], width * height).reshape(height, width)
    else:
        codes = _sixteen_bits(packed)
    if not message.format.startswith("32FC1"):
        return codes
    with np.errstate(all="ignore"):
        return np.where(codes > 0, numerator / (codes.astype(np.float32) - offset), np.float32(0))


def decode_mask(message: AnyImage) -> NDArray[Any]:
    """`[height, width]` of whole numbers."""
    if hasattr(message := unzipped(message), "format"):
        image = _unpacked(bytes(message.data))
        if image.format == "JPEG" or len(image.getbands()) > 1:
            raise DccError("a compressed mask must be a PNG of one channel; JPEG and colour blur its ids")
        return np.asarray(image).astype(np.int32)
    ids = _one_channel(message, _MASKS, "mask")
    return np.where(np.abs(ids) < 2**31, ids, 0).astype(np.int32) if ids.dtype.kind == "f" else ids


def decode_colour(message: AnyImage) -> Colours:
    """`[height, width, 3]`."""
    if hasattr(message := unzipped(message), "format"):
        return np.asarray(_unpacked(bytes(message.data)).convert("RGB"))
    if message.encoding not in _COLOURS:
        raise DccError(f"colour encoding {message.encoding[:40]!r} is not one of {', '.join(_COLOURS)}")
    channels, wanted = _COLOURS[message.encoding]
    return np.broadcast_to(_pixels(message, "u1", channels)[..., wanted], (message.height, message.width, 3))


def _one_channel(message: Image, encodings: dict[str, str], role: str) -> NDArray[Any]:
    if message.encoding not in encodings:
        raise DccError(f"{role} encoding {message.encoding[:40]!r} is not one of {', '.join(encodings)}")
    return np.ascontiguousarray(
        _pixels(message, encodings[message.encoding], 1)[..., 0], encodings[message.encoding]
    )


def _pixels(message: Image, kind: str, channels: int) -> NDArray[Any]:
    _check_size(message.width, message.height)
    dtype = np.dtype(kind).newbyteorder(">" if message.is_bigendian else "<")
    pixel = channels * dtype.itemsize
    packed = message.width * pixel
    step = packed if len(message.data) == packed * message.height else max(message.step, packed)
    if len(message.data) < step * message.height:
        raise DccError(f"the image has {len(message.data)} bytes, but its size needs {step * message.height}")
    shape = message.height, message.width, channels
    return np.ndarray(shape, dtype, message.data, 0, (step, pixel, dtype.itemsize))


def _sixteen_bits(data: bytes) -> NDArray[np.uint16]:
    image = _unpacked(data)
    if not image.mode.startswith("I"):
        raise DccError("the compressed depth is not a 16-bit PNG; use the topic that ends in compressedDepth")
    return np.asarray(image).astype(np.uint16, copy=False)


def _unpacked(data: bytes) -> PIL.Image.Image:
    try:
        image = PIL.Image.open(BytesIO(data), formats=("PNG", "JPEG", "TIFF"))
        _check_size(*image.size)
        image.load()
    except DccError:
        raise
    except (OSError, SyntaxError, ValueError, PIL.Image.DecompressionBombError) as error:
        raise DccError("the compressed image is not a whole PNG, JPEG or TIFF") from error
    return image


def _check_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_POINTS:
        raise DccError(f"the image is {width}x{height}; it must have from 1 to {MAX_POINTS:,} pixels")
