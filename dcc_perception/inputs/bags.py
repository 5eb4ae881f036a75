"""Reads ROS 2 (.mcap, .db3) and ROS 1 bags as a stream, with no ROS installed."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from heapq import merge
from pathlib import Path
from typing import Any, NamedTuple

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from dcc_perception.errors import DccError
from dcc_perception.inputs.bag_messages import typestore

CLOUD, IMU = "sensor_msgs/msg/PointCloud2", "sensor_msgs/msg/Imu"
TF, STATIC_TF = "/tf", "/tf_static"


class Record(NamedTuple):
    topic: str
    time: int  # nanoseconds, as recorded
    message: Any  # None if its bytes are damaged


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


class Bag:
    """rosbags' AnyReader would refuse a whole bag for one unreadable definition, on any topic."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise DccError(f"{path}: no such file or folder")
        self.path = path
        with self._explained(), ExitStack() as stack:
            self._readers: list[Any] = []
            for file in _storage(path):
                reader = rosbag1.Reader(file) if file.suffix == ".bag" else rosbag2.Reader(file)
                self._readers.append(stack.enter_context(reader))
            self._open_files = stack.pop_all()
        self._links = [link for reader in self._readers for link in reader.connections]
        self.types = {absolute(link.topic): link.msgtype for link in self._links}

    def __enter__(self) -> "Bag":
        return self

    def __exit__(self, *_: object) -> None:
        self._open_files.close()

    def count(self, topics: Collection[str]) -> int:
        return sum(link.msgcount for link in self._links if absolute(link.topic) in topics)

    def cloud_topics(self, asked: Collection[str], option: str) -> list[str]:
        """The topics asked for, checked; or else the bag's one input cloud topic."""
        clouds = sorted(topic for topic, kind in self.types.items() if kind == CLOUD)
        if not clouds:
            raise DccError(f"{self.path}: no PointCloud2 topic among {', '.join(self.types) or 'none'}")
        choices = ", ".join(f"{topic} ({self.count([topic])} messages)" for topic in clouds)
        for topic in asked:
            if absolute(topic) not in clouds:
                raise DccError(f"{self.path}: no cloud topic {topic}; choose from {choices}")
        inputs = [topic for topic in clouds if topic != "/dcc/parts"] or clouds
        if not asked and len(inputs) > 1:
            raise DccError(f"{self.path}: several cloud topics; choose with {option} from {choices}")
        return [absolute(topic) for topic in asked] or inputs

    def read(self, topics: Collection[str]) -> Iterator[Record]:
        with self._explained():
            streams = [_records(reader, topics) for reader in self._readers]
            yield from merge(*streams, key=lambda record: record.time)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DccError:
            raise
        except Exception as error:  # Each storage format raises its own types.
            reason = " ".join(str(error).split())[:160] or type(error).__name__
            cure = "if recording was cut short, try `mcap recover`, `ros2 bag reindex` or `rosbag reindex`"
            raise DccError(f"{self.path}: not a whole bag ({reason}); {cure}") from error


def _records(reader: Any, topics: Collection[str]) -> Iterator[Record]:
    links = [link for link in reader.connections if absolute(link.topic) in topics]
    decode = typestore().deserialize_cdr
    if isinstance(reader, rosbag1.Reader):
        store = get_typestore(Stores.EMPTY)
        for link in links:
            store.register(get_types_from_msg(link.msgdef.data, link.msgtype))
        decode = store.deserialize_ros1
    # Given no connections, a reader would return every one.
    for link, time, raw in reader.messages(links) if links else ():
        try:
            message = decode(raw, link.msgtype)
        except Exception:  # Damaged bytes fail in many ways; one message must not end the bag.
            message = None
        yield Record(absolute(link.topic), time, message)


def _storage(path: Path) -> list[Path]:
    """A recorder that was killed leaves no metadata.yaml, but its files may still read."""
    if path.name == "metadata.yaml":
        return [path.parent]
    if path.is_dir() and not (path / "metadata.yaml").exists():
        files = sorted(file for file in path.iterdir() if file.suffix in (".mcap", ".db3", ".bag"))
        if not files:
            raise DccError(f"{path}: holds no .mcap, .db3 or .bag file")
        return files
    return [path]
