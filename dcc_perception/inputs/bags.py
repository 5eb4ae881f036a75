"""Reads ROS 2 (.mcap, .db3) and ROS 1 bags as a stream, with no ROS installed."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache, partial
from heapq import merge
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import yaml
import zstandard
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dcc_perception.errors import DccError, reason_of
from dcc_perception.inputs.bag_messages import typestore
from dcc_perception.inputs.bag_storage import CDR, FORMATS, ROS1, Channel, Storage

CLOUD, IMU = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/Imu"
OWN_CLOUD = "/dcc/parts"
TF, STATIC_TF = "/tf", "/tf_static"
_TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_METADATA, _COMPRESSED = "metadata.yaml", ".zstd"
_CURE = "if recording was cut short, try `mcap recover` or `rosbag reindex`"


class Record(NamedTuple):
    topic: str
    time: int  # nanoseconds, as recorded
    message: Any  # None if its bytes are damaged


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


class Bag:
    """A folder of storage files, or one of them. `warnings` names those that could not be read whole."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise DccError(f"{path}: no such file or folder")
        self.path = path
        self.warnings: list[str] = []
        self._storages: dict[Path, Storage] = {}
        self._cleanup = ExitStack()
        for file in _files(path):
            self._add(file)
        self._counts = Counter[Channel]()
        for storage in self._storages.values():
            self._counts.update(storage.counts)
        if self.warnings and not self._counts.total():
            self._cleanup.close()
            raise DccError(f"not a whole bag: {self.warnings[0]}")
        self.types = {absolute(channel.topic): channel.type for channel in self._counts}

    def _add(self, file: Path) -> None:
        try:
            plain = self._unpacked(file) if file.suffix == _COMPRESSED else file
            storage = self._storages[file] = FORMATS[plain.suffix](plain)
        except Exception as error:  # Each storage format raises its own types.
            self.warnings.append(f"{file} cannot be read ({reason_of(error)}); {_CURE}")
            return
        if not storage.whole:
            kept = sum(storage.counts.values())
            self.warnings.append(f"{file} was cut short; {kept} whole messages of it can be read")

    def _unpacked(self, file: Path) -> Path:
        plain = Path(self._cleanup.enter_context(TemporaryDirectory()), file.stem)
        with file.open("rb") as source, plain.open("wb") as target:
            zstandard.ZstdDecompressor().copy_stream(source, target)
        return plain

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def count(self, topics: Collection[str]) -> int:
        return sum(count for channel, count in self._counts.items() if absolute(channel.topic) in topics)

    def tf_topics(self, inputs: Collection[str]) -> tuple[list[str], list[str]]:
        """The moving and the static TF topics at the root, and in each namespace above an input."""
        spaces = dict.fromkeys(
            str(space).rstrip("/") for each in inputs for space in Path(absolute(each)).parents
        )
        moving, static = (
            [topic for space in spaces or [""] if self.types.get(topic := space + name) in _TRANSFORMS]
            for name in (TF, STATIC_TF)
        )
        return moving, static

    def cloud_topics(self, asked: Collection[str], option: str) -> list[str]:
        """The topics asked for, checked; or else the bag's one input cloud topic."""
        clouds = sorted(topic for topic, kind in self.types.items() if kind == CLOUD)
        if not clouds:
            raise DccError(f"{self.path}: no PointCloud2 topic among {', '.join(self.types) or 'none'}")
        choices = ", ".join(f"{topic} ({self.count([topic])} messages)" for topic in clouds)
        for topic in asked:
            if absolute(topic) not in clouds:
                raise DccError(f"{self.path}: no cloud topic {topic}; choose from {choices}")
        inputs = [topic for topic in clouds if topic != OWN_CLOUD] or clouds
        if not asked and len(inputs) > 1:
            raise DccError(f"{self.path}: several cloud topics; choose with {option} from {choices}")
        return [absolute(topic) for topic in asked] or inputs

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        """The messages of all the files, in the order recorded."""
        streams = [_records(file, storage, topics) for file, storage in self._storages.items()]
        return (record for record in merge(*streams, key=lambda record: record.time) if record.topic)


def _records(file: Path, storage: Storage, topics: Collection[str]) -> Iterator[Record]:
    names = {channel.topic for channel in storage.counts if absolute(channel.topic) in topics}
    if not names:
        return
    # A placeholder, so that the merge opens a file only when its turn has come.
    yield Record("", storage.start, None)
    try:
        for channel, time, raw in storage.messages(names):
            message = None
            with suppress(Exception):  # Damaged bytes fail in many ways; one message must not end the bag.
                message = _decoder(channel)(raw)
            yield Record(absolute(channel.topic), time, message)
    except Exception as error:
        raise DccError(f"not a whole bag: {file} is damaged ({reason_of(error)}); {_CURE}") from error


@cache
def _decoder(channel: Channel) -> Callable[[bytes], Any]:
    return {CDR: _cdr_decoder, ROS1: _ros1_decoder}[channel.encoding](channel)


def _cdr_decoder(channel: Channel) -> Callable[[bytes], Any]:
    def decode(raw: bytes) -> Any:
        # rosbag2 may compress each message. CDR never starts as zstd does.
        if raw.startswith(zstandard.FRAME_HEADER):
            raw = zstandard.ZstdDecompressor().decompressobj().decompress(raw)
        return typestore().deserialize_cdr(raw, channel.type)

    return decode


def _ros1_decoder(channel: Channel) -> Callable[[bytes], Any]:
    # CameraInfo's D, K, R and P take the names that they have in ROS 2.
    definition = re.sub(r"(?m)^float64\[\d*\]\s+[DKRP]\b", lambda line: line[0].lower(), channel.definition)
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, channel.type))
    return partial(store.deserialize_ros1, typename=channel.type)


def _files(path: Path) -> list[Path]:
    """Those that metadata.yaml lists. A recorder that was killed leaves none, and then all of them count."""
    folder = path.parent if path.name == _METADATA else path
    files: dict[str, Path] = {}
    # Where a file is there both plain and compressed, the plain one sorts first.
    for file in sorted(folder.iterdir()) if folder.is_dir() else [path]:
        name = file.name.removesuffix(_COMPRESSED)
        # macOS leaves a `._` file beside each one that it copies.
        if Path(name).suffix in FORMATS and not name.startswith("._"):
            files.setdefault(name, file)
    if not files:
        raise DccError(f"{path}: no .mcap, .db3 or .bag file")
    listed = _listed(folder / _METADATA)
    if files.keys() & listed:
        return [files.get(name, folder / name) for name in listed]
    return list(files.values())


def _listed(metadata: Path) -> list[str]:
    try:
        paths = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]["relative_file_paths"]
        return list(dict.fromkeys(Path(path).name.removesuffix(_COMPRESSED) for path in paths))
    except (KeyError, OSError, TypeError, yaml.YAMLError):
        return []
