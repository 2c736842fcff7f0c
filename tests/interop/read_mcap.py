"""Prints, as JSON, what the `mcap` and `rosbags` packages each find in an MCAP file."""

import json
import sys
from pathlib import Path

import numpy as np
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore


def summary(messages):
    found = {"stamps_ns": [], "pixels": [], "k": []}
    for message in messages:
        if hasattr(message, "k"):
            found["k"] = list(message.k)
            continue
        assert (message.encoding, message.is_bigendian, message.step) == ("16UC1", 0, 2 * message.width)
        found["stamps_ns"].append(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)
        image = np.frombuffer(bytes(message.data), "<u2").reshape(message.height, message.width)
        found["pixels"].append(image.ravel().tolist())
    return found


def with_mcap(path):
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert {chunk.compression for chunk in reader.get_summary().chunk_indexes} == {"zstd"}
        return summary(message.decoded_message for message in reader.iter_decoded_messages())


def with_rosbags(path):
    standard = get_typestore(Stores.ROS2_JAZZY)
    with AnyReader([path]) as reader:
        for connection in reader.connections:
            assert reader.typestore.hash_rihs01(connection.msgtype) == standard.hash_rihs01(connection.msgtype)
        return summary(reader.deserialize(data, connection.msgtype) for connection, _, data in reader.messages())


print(json.dumps([read(Path(sys.argv[1])) for read in (with_mcap, with_rosbags)]))
