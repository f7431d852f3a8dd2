import io
import json
import shutil
import sqlite3
import struct
from contextlib import closing

import numpy as np
import pytest
from mcap.records import Message
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer

from eyehand.bags.mcap_file import zstd
from eyehand.bags.reader import Bag
from eyehand.bags.setting import setting_of
from eyehand_core.errors import InputError

# Every tenth is longer than a page of SQLite, and none compresses well.
TEXTS = [
    np.random.default_rng(n).bytes(3000 if n % 10 == 9 else 20).hex() + str(n) for n in range(400)
]
STRING = "std_msgs/msg/String"


def cdr(text):
    return b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def write_mcap(path, texts=TEXTS, pack=bytes, topic="/words", definition=b"string data", **options):
    with path.open("wb") as file:
        writer = Writer(file, **{"chunk_size": 20_000} | options)
        writer.start("ros2")
        channel = writer.register_channel(
            topic, "cdr", writer.register_schema(STRING, "ros2msg", definition)
        )
        for time, text in enumerate(texts):
            writer.add_message(channel, time, pack(cdr(text)), time)
        writer.finish()
    return path


def fill_sqlite(database, texts=TEXTS, pack=bytes):
    database.executescript(
        "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format);"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);"
        "CREATE INDEX timestamp_idx ON messages (timestamp);"
        f"INSERT INTO topics VALUES (1, '/words', '{STRING}', 'cdr');"
    )
    rows = [(time, pack(cdr(text))) for time, text in enumerate(texts)]
    database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", rows)
    database.commit()


def write_sqlite(path, texts=TEXTS, pack=bytes):
    with closing(sqlite3.connect(path)) as database:
        fill_sqlite(database, texts, pack)
    return path


def write_metadata(folder, names, count):
    content = {"relative_file_paths": names, "message_count": count}
    (folder / "metadata.yaml").write_text(json.dumps({"rosbag2_bagfile_information": content}))


def read(path):
    with Bag(path) as bag:
        return [bag.decode(message).data for message in bag.messages()], bag.losses


@pytest.fixture(params=["mcap", "db3"])
def write(request):
    writer = write_mcap if request.param == "mcap" else write_sqlite
    return lambda stem, *more, **named: writer(
        stem.with_suffix(f".{request.param}"), *more, **named
    )


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(
    ("name", "count"), [("bag_with_topics_and_service_events", 10), ("talker", 20), ("wbag", 6074)]
)
def test_rosbag2s_own_bags_give_their_known_counts(shared_data, storage, name, count):
    with Bag(shared_data / "bags" / storage / name) as bag:
        assert sum(1 for _ in bag.messages()) == count
        assert bag.losses == []


def test_a_file_and_its_folder_without_metadata_read_alike(write, tmp_path):
    assert read(write(tmp_path / "run_7")) == read(tmp_path) == (TEXTS, [])


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.LZ4},
        {"compression": CompressionType.NONE},
        {"use_chunking": False},
        {"definition": b""},
        {"definition": b"module std_msgs { module msg { struct String { string data; }; }; };"},
        {"definition": b"not a definition ["},
    ],
    ids=str,
)
def test_every_kind_of_mcap_file_is_read(tmp_path, options):
    assert read(write_mcap(tmp_path / "a.mcap", **options)) == (TEXTS, [])


def test_compressed_files_and_messages_need_no_metadata(write, tmp_path):
    assert read(write(tmp_path / "messages", pack=zstd.compress)) == (TEXTS, [])

    packed = zstd.compress(write(tmp_path / "plain").read_bytes())
    (tmp_path / "whole.zstd").write_bytes(packed)
    (tmp_path / "cut.zstd").write_bytes(packed[:-1000])
    assert read(tmp_path / "whole.zstd") == (TEXTS, [])
    texts, losses = read(tmp_path / "cut.zstd")
    assert len(texts) > 100
    assert "cut off" in losses[0]


def test_split_files_are_read_in_numerical_order_and_a_missing_one_is_stated(write, tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    files = [write(folder / f"run_{n}", [str(n)]) for n in range(12)]
    assert read(folder) == ([str(n) for n in range(12)], [])

    files[3].unlink()
    assert read(folder)[1] == ["by the numbers in their names, 1 of its files are missing"]
    write_metadata(folder, [file.name for file in files], 12)
    files[4].write_bytes(b"")
    assert read(folder)[1] == [
        f"{files[3].name} is missing",
        f"{files[4].name}: not read: it is empty",
        "2 of the 12 messages recorded are lost",
    ]


def test_broken_metadata_costs_no_message(write, tmp_path):
    write(tmp_path / "run")
    (tmp_path / "metadata.yaml").write_text("rosbag2_bagfile_information: [")
    texts, [loss] = read(tmp_path)
    assert texts == TEXTS
    assert "metadata.yaml cannot be read" in loss


@pytest.mark.parametrize("share", [0.13, 0.5, 0.77])
def test_a_file_cut_off_gives_every_message_that_is_wholly_there(tmp_path, share):
    plain = write_mcap(tmp_path / "a.mcap", compression=CompressionType.NONE)
    for path in (plain, write_sqlite(tmp_path / "a.db3")):
        data = path.read_bytes()
        path.write_bytes(kept := data[: int(share * len(data))])

        texts, [loss] = read(path)

        assert "cut off" in loss
        assert texts == [text for text in TEXTS if text in texts]
        assert all(text in texts for text in TEXTS if cdr(text) in kept)
        assert len(texts) > 0.7 * share * len(TEXTS)


def test_a_compressed_file_cut_off_gives_no_less_than_the_upstream_reader(tmp_path):
    path = write_mcap(tmp_path / "a.mcap")
    path.write_bytes(path.read_bytes()[:70_000] + bytes(5000))
    upstream = []
    with pytest.raises(Exception):  # noqa: B017, PT011
        upstream.extend(r for r in StreamReader(io.BytesIO(path.read_bytes()[:70_000])).records)

    texts, losses = read(path)

    assert texts == TEXTS[: len(texts)]
    assert len(texts) >= sum(isinstance(record, Message) for record in upstream) > 100
    assert any("cut off" in loss for loss in losses)


def test_a_damaged_chunk_costs_only_its_own_messages(tmp_path):
    path = write_mcap(tmp_path / "a.mcap")
    data = bytearray(path.read_bytes())
    data[500:510] = bytes(10)
    path.write_bytes(data)

    texts, [loss] = read(path)

    assert texts == TEXTS[-len(texts) :]
    assert 350 < len(texts) < 400
    assert "chunk" in loss


def test_random_damage_never_raises_anything_but_a_message(write, tmp_path):
    path, random = write(tmp_path / "a", TEXTS[:40]), np.random.default_rng(0)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    counts = []
    for _ in range(60):
        data = whole.copy()
        data[random.integers(len(data), size=20)] = random.integers(256, size=20)
        path.write_bytes(data.tobytes())
        try:
            with Bag(path) as bag:
                counts.append(len([bag.decode(message) for message in bag.messages()]))
        except InputError:
            continue
    assert len(counts) > 40


def test_the_log_of_a_killed_sqlite_recorder_is_read_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.db3")) as database:
        database.execute("PRAGMA journal_mode=WAL")
        fill_sqlite(database)
        (killed := tmp_path / "killed").mkdir()
        for name in ("live.db3", "live.db3-wal"):
            shutil.copy(tmp_path / name, killed)
    before = {path: path.read_bytes() for path in killed.iterdir()}

    assert read(killed) == (TEXTS, [])
    assert {path: path.read_bytes() for path in killed.iterdir()} == before


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "not a bag: it is empty"),
        (b"flight,t,x,y,z\n", "not a bag: it is neither MCAP nor SQLite"),
        (b"#ROSBAG V2.0\n", "not a bag: it is of ROS 1"),
        (zstd.compress(bytes(10**6)), "not a bag: it is neither"),
    ],
    ids=["empty", "table", "ros1", "archive"],
)
def test_what_is_not_a_bag_is_called_so(tmp_path, content, words):
    with pytest.raises(InputError, match=r"not a bag: there is no .* file in it"):
        Bag(tmp_path)
    (tmp_path / "a.mcap").write_bytes(content)
    with pytest.raises(InputError, match=words):
        Bag(tmp_path / "a.mcap")


def test_a_newer_format_is_refused(tmp_path):
    path = write_mcap(tmp_path / "a.mcap", ['{"format": 2}'], topic="/eyehand/run")
    with Bag(path) as bag, pytest.raises(InputError, match=r"format is 2.*update eyehand"):
        setting_of(bag)
