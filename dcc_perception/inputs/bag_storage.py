"""One file of a bag, in any storage format. What a killed recorder had finished writing is kept."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any, NamedTuple

from mcap import records
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from rosbags import rosbag1

CDR, ROS1 = "cdr", "ros1"


class Channel(NamedTuple):
    topic: str
    type: str
    encoding: str
    definition: str = ""  # ROS 1 alone needs it


Messages = Iterator[tuple[Channel, int, bytes]]


class Storage(NamedTuple):
    counts: dict[Channel, int]
    start: int  # nanoseconds; no message is earlier
    whole: bool
    messages: Callable[[Collection[str]], Messages]  # The file is open only while these are read.


def _salvaged(scan: Callable[[], Messages]) -> Storage:
    """A file with no index to go by: its messages in the order written, up to any damage."""
    counts, start, whole = Counter[Channel](), 2**63, False
    with suppress(Exception):  # Damaged bytes fail in many ways.
        for channel, time, _ in scan():
            counts[channel] += 1
            start = min(start, time)
        whole = True

    def messages(topics: Collection[str]) -> Messages:
        for _, message in zip(range(counts.total()), scan(), strict=False):
            if message[0].topic in topics:
                yield message

    return Storage(counts, start, whole, messages)


class _WholeReads(BufferedReader):
    """mcap would take half a record for a short one."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if len(data) < (size or 0):
            raise EOFError
        return data


def _mcap_channel(channel: records.Channel, schema: records.Schema | None) -> Channel:
    name = schema.name if schema else ""
    if schema and channel.message_encoding == ROS1:
        return Channel(channel.topic, name.replace("/", "/msg/"), ROS1, schema.data.decode(errors="replace"))
    return Channel(channel.topic, name, channel.message_encoding)


def open_mcap(path: Path) -> Storage:
    def scan() -> Messages:
        schemas, channels = {}, {}
        with _WholeReads(FileIO(path)) as file:
            for record in StreamReader(file, validate_crcs=True).records:
                if isinstance(record, records.Schema):
                    schemas[record.id] = record
                elif isinstance(record, records.Channel):
                    channels[record.id] = _mcap_channel(record, schemas.get(record.schema_id))
                elif isinstance(record, records.Message):
                    yield channels[record.channel_id], record.log_time, record.data

    with path.open("rb") as file:
        reader, summary = SeekingReader(file), None
        with suppress(Exception):  # A file that was cut short has no footer.
            summary = reader.get_summary()
    if not (
        summary and summary.statistics and summary.chunk_indexes and summary.channels and summary.schemas
    ):
        return _salvaged(scan)
    channels = {
        key: _mcap_channel(channel, summary.schemas.get(channel.schema_id))
        for key, channel in summary.channels.items()
    }
    counts = Counter[Channel]()
    for key, channel in channels.items():
        counts[channel] += summary.statistics.channel_message_counts.get(key, 0)

    def messages(topics: Collection[str]) -> Messages:
        with path.open("rb") as file:
            for *_, message in SeekingReader(file, validate_crcs=True).iter_messages(topics):
                yield channels[message.channel_id], message.log_time, message.data

    return Storage(counts, summary.statistics.message_start_time, True, messages)


def open_sqlite(path: Path) -> Storage:
    def rows(query: str) -> Iterator[Any]:
        # A killed recorder's last messages may be in the write-ahead log, which `immutable` would ignore.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True)) as database:
            # Otherwise SQLite reads nothing of a file that is shorter than its header says.
            database.execute("PRAGMA writable_schema = ON")
            yield from database.execute(query)

    channels = {
        key: Channel(*rest) for key, *rest in rows("SELECT id, name, type, serialization_format FROM topics")
    }

    def select(clause: str) -> Messages:
        for key, time, data in rows(f"SELECT topic_id, timestamp, data FROM messages {clause}"):
            yield channels[key], time, data

    def messages(topics: Collection[str]) -> Messages:
        keys = ", ".join(str(int(key)) for key, channel in channels.items() if channel.topic in topics)
        return select(f"WHERE topic_id IN ({keys}) ORDER BY timestamp")

    [(pages,)], [(page_size,)] = rows("PRAGMA page_count"), rows("PRAGMA page_size")
    cut = pages * page_size > path.stat().st_size and not Path(f"{path}-wal").exists()
    with suppress(sqlite3.DatabaseError):
        if not cut:
            counts = Counter(dict.fromkeys(channels.values(), 0))
            for key, count in rows("SELECT topic_id, COUNT(*) FROM messages GROUP BY topic_id"):
                counts[channels[key]] += count
            [(start,)] = rows("SELECT MIN(timestamp) FROM messages")
            return Storage(counts, start or 0, True, messages)
    return _salvaged(lambda: select("ORDER BY id"))._replace(whole=False)


def open_ros1(path: Path) -> Storage:
    def channel(link: Any) -> Channel:
        return Channel(link.topic, link.msgtype, ROS1, link.msgdef.data)

    def messages(topics: Collection[str]) -> Messages:
        with rosbag1.Reader(path) as reader:
            links = [link for link in reader.connections if link.topic in topics]
            for link, time, data in reader.messages(links):
                yield channel(link), time, data

    counts = Counter[Channel]()
    with rosbag1.Reader(path) as reader:
        for link in reader.connections:
            counts[channel(link)] += link.msgcount
        return Storage(counts, reader.start_time, True, messages)


FORMATS = {".mcap": open_mcap, ".db3": open_sqlite, ".bag": open_ros1, ".active": open_ros1}
