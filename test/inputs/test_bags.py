import shutil
import sqlite3

import pytest
import zstandard
from mcap.writer import IndexType
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from dcc_perception import DccError
from dcc_perception.inputs.bag_messages import make, typestore
from dcc_perception.inputs.bags import CLOUD, Bag
from dcc_perception.outputs.bag_writer import BagWriter
from test.messages import cloud, tf, write_bag

POINTS = [(1, 2, 3)] * 2000


def clouds(*seconds):
    return [("/objects", second, cloud(POINTS, second)) for second in seconds]


def read(path):
    """The clouds' stamps, and the warnings."""
    with Bag(path) as bag:
        stamps = [record.message.header.stamp.sec for record in bag.read(["/objects"])]
        assert bag.count(["/objects"]) == len(stamps)
        return stamps, bag.warnings


def split(folder, name, records):
    """One more storage file in a folder with no metadata.yaml."""
    folder.mkdir(exist_ok=True)
    stem, ending = name.split(".")
    storage = StoragePlugin.MCAP if ending == "mcap" else StoragePlugin.SQLITE3
    return (write_bag(folder.parent / stem, records, storage) / name).rename(folder / name)


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("storage_identifier: ", "storage_identifier: ''\n  was: "),
        ("version: 8", "version: 99"),
        ("relative_file_paths:\n  - ", "relative_file_paths:\n  - /home/robot/"),
        ("relative_file_paths:\n  - ", "relative_file_paths:\n  - renamed_"),
        ("message_count: 2", "message_count: 0"),
        ("rosbag2_bagfile_information:", "\0\0\0"),
    ],
)
def test_whole_files_read_whatever_their_metadata_says(tmp_path, storage, old, new):
    metadata = write_bag(tmp_path / "run", clouds(1, 2), storage).rename(tmp_path / "#1?") / "metadata.yaml"
    assert old in metadata.read_text()
    metadata.write_text(metadata.read_text().replace(old, new))
    assert read(metadata.parent) == read(metadata) == ([1, 2], [])


def test_metadata_leaves_out_a_stray_copy_and_tells_of_a_lost_split(tmp_path):
    run = write_bag(tmp_path / "run", clouds(1, 2))
    shutil.copy(run / "run.mcap", run / "recovered.mcap")
    metadata = run / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("  - run.mcap", "  - run.mcap\n  - run_1.mcap"))
    stamps, [warning] = read(run)
    assert stamps == [1, 2] and "run_1.mcap cannot be read" in warning


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("mode", [CompressionMode.FILE, CompressionMode.MESSAGE])
def test_a_compressed_recording_reads_with_or_without_its_metadata(tmp_path, storage, mode):
    writer = Writer(tmp_path / "run", version=8, storage_plugin=storage)
    writer.set_compression(mode, CompressionFormat.ZSTD)
    with writer:
        link = writer.add_connection("/objects", CLOUD, typestore=typestore())
        writer.write(link, 5, typestore().serialize_cdr(cloud(POINTS, 5), CLOUD))
    assert read(tmp_path / "run") == ([5], [])
    (tmp_path / "run" / "metadata.yaml").unlink()
    assert read(tmp_path / "run") == read(next((tmp_path / "run").iterdir())) == ([5], [])


def test_a_split_that_was_being_compressed_counts_once(tmp_path):
    file = split(tmp_path / "run", "run_0.mcap", clouds(1, 2))
    file.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(file.read_bytes())[:100])
    file.with_name("._run_0.mcap").write_bytes(b"Mac OS X")
    assert read(tmp_path / "run") == ([1, 2], [])


@pytest.mark.parametrize("ending", ["mcap", "db3"])
@pytest.mark.parametrize("kept", [0, 5, 3000])
def test_a_last_split_that_holds_nothing_whole_is_named_and_the_others_read(tmp_path, ending, kept):
    split(tmp_path / "run", f"run_9.{ending}", clouds(1, 2))
    split(tmp_path / "run", f"run_10.{ending}", clouds(3))
    last = split(tmp_path / "run", f"run_11.{ending}", clouds(4, 5))
    last.write_bytes(last.read_bytes()[:kept])
    stamps, [warning] = read(tmp_path / "run")
    assert stamps == [1, 2, 3] and last.name in warning
    with pytest.raises(DccError, match=f"not a whole bag.*{last.name}"):
        Bag(last)


@pytest.mark.parametrize("ending", ["mcap", "db3"])
@pytest.mark.parametrize("tail", [b"", bytes(5000)])
def test_a_cut_file_gives_the_messages_before_the_cut(tmp_path, ending, tail):
    file = split(tmp_path / "run", f"run_0.{ending}", clouds(*range(100)))
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 3 // 4] + tail)
    stamps, [warning] = read(file)
    assert 40 < len(stamps) <= 75 and stamps == list(range(len(stamps))) and "cut short" in warning


def test_messages_that_are_still_in_sqlites_log_are_read(tmp_path):
    file = split(tmp_path / "run", "run_0.db3", clouds(1))
    database = sqlite3.connect(file)
    database.execute("PRAGMA journal_mode = WAL")
    raw = bytes(typestore().serialize_cdr(cloud(POINTS, 2), CLOUD))
    database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, 2000000000, ?)", [raw])
    database.commit()
    shutil.copytree(tmp_path / "run", tmp_path / "killed")
    database.close()
    assert read(tmp_path / "killed") == ([1, 2], [])


def test_what_was_flushed_reads_though_the_writer_never_closed(tmp_path):
    with BagWriter(tmp_path / "run") as writer:
        for topic, second, message in clouds(1, 2):
            writer.write(topic, second, message)
            writer.flush()
        assert read(tmp_path / "run")[0] == [1, 2]
    assert read(tmp_path / "run") == ([1, 2], [])


@pytest.mark.parametrize(
    "options",
    [{}, {"use_chunking": False}, {"index_types": IndexType.NONE}, {"use_statistics": False}],
)
def test_a_ros_1_recording_in_mcap_reads_with_ros_2_names(tmp_path, options):
    noetic = get_typestore(Stores.ROS1_NOETIC)
    kind = "sensor_msgs/msg/CameraInfo"
    info = make(kind, width=640)
    info.header.seq, info.k[0] = 0, 525
    info.D, info.K, info.R, info.P = info.d, info.k, info.r, info.p
    with (tmp_path / "run.mcap").open("wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros1")
        definition = noetic.generate_msgdef(kind)[0].encode()
        schema = writer.register_schema("sensor_msgs/CameraInfo", "ros1msg", definition)
        channel = writer.register_channel("info", "ros1", schema)
        writer.add_message(channel, 7, bytes(noetic.serialize_ros1(info, kind)), 7)
        writer.finish()
    with Bag(tmp_path / "run.mcap") as bag:
        [record] = bag.read(["/info"])
        assert (bag.types, bag.warnings) == ({"/info": kind}, [])
    assert (record.time, record.message.width, record.message.k[0]) == (7, 640, 525)


def test_tf_is_taken_from_the_inputs_own_namespaces(tmp_path):
    topics = ("/tf", "/robot1/tf", "/robot1/tf_static", "/robot2/tf_static")
    with Bag(write_bag(tmp_path / "run", [(topic, 1, tf()) for topic in topics])) as bag:
        assert bag.tf_topics(["/robot1/camera/points"]) == (["/robot1/tf", "/tf"], ["/robot1/tf_static"])
