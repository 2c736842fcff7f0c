"""Writes the frames of `support::frames::ramp` into the current folder, as other programs would store them."""

import io
import struct
from pathlib import Path

import numpy as np
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

FRAMES, HEIGHT, WIDTH = 12, 24, 32
STORE = get_typestore(Stores.ROS2_JAZZY)
DEPTH = (1000 + 10 * np.arange(FRAMES)[:, None, None] + np.arange(HEIGHT * WIDTH).reshape(HEIGHT, WIDTH)).astype("<u2")
DEPTH[:, 0, 0] = 0
METRES = np.where(DEPTH > 0, DEPTH / 1000, np.nan).astype("<f4")


def stamp_ns(k):
    return 1_700_000_000 * 10**9 + k * 40_000_000


def message(name, k, frame_id="depth", /, **fields):
    stamp = STORE.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns(k), 10**9))
    return STORE.types[f"sensor_msgs/msg/{name}"](STORE.types["std_msgs/msg/Header"](stamp, frame_id), **fields)


def image(k, pixels, encoding):
    rows = np.pad(pixels.view("u1").reshape(HEIGHT, -1), ((0, 0), (0, 4)))
    layout = {"height": HEIGHT, "width": WIDTH, "step": rows.shape[1], "is_bigendian": pixels.dtype.byteorder == ">"}
    return message("Image", k, encoding=encoding, data=rows.ravel(), **layout)


def compressed(k, pixels, encoding, scale=0.0, offset=0.0):
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "png")
    data = np.frombuffer(struct.pack("<iff", 0, scale, offset) + png.getvalue(), "u1")
    return message("CompressedImage", k, format=f"{encoding}; compressedDepth png", data=data)


def inverse(k, scale=60_000.0, offset=-9.0):
    return compressed(k, np.nan_to_num(scale / METRES[k] + offset).astype("<u2"), "32FC1", scale, offset)


def info(k, focal=30.0, frame_id="depth"):
    roi = STORE.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    matrices = {"d": np.zeros(5), "k": np.array([focal, 0, 15.5, 0, 31, 12, 0, 0, 1]), "r": np.zeros(9)}
    rest = {"distortion_model": "plumb_bob", "p": np.zeros(12), "binning_x": 0, "binning_y": 0, "roi": roi}
    return message("CameraInfo", k, frame_id, height=HEIGHT, width=WIDTH, **matrices, **rest)


def bag(name, topics, zstd=False, little_endian=True, storage=StoragePlugin.MCAP):
    writer = Writer(name, version=9, storage_plugin=storage)
    if zstd:
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        links = {topic: writer.add_connection(topic, of(0).__msgtype__, typestore=STORE) for topic, of in topics.items()}
        for k in range(FRAMES):
            for topic, of in topics.items():
                data = STORE.serialize_cdr(of(k), links[topic].msgtype, little_endian=little_endian)
                writer.write(links[topic], stamp_ns(k) + 5_000_000, data)


def mcap(path, topics, frames=range(FRAMES), **options):
    with open(path, "wb") as file:
        writer = McapWriter(file, **options)
        writer.start("ros2")
        for topic, of in topics.items():
            kind = of(0).__msgtype__
            schema = writer.register_schema(kind, "ros2msg", STORE.generate_msgdef(kind, ros_version=2)[0].encode())
            channel = writer.register_channel(topic, "cdr", schema)
            for k in frames:
                writer.add_message(channel, stamp_ns(k), bytes(STORE.serialize_cdr(of(k), kind)), stamp_ns(k))
        writer.finish()


def camera(of, name="image_raw"):
    return {"/camera/depth/camera_info": info, f"/camera/depth/{name}": of}


plain = camera(lambda k: image(k, DEPTH[k], "16UC1"))
colour = {"/camera/color/image_raw": lambda k: image(k, np.zeros((HEIGHT, WIDTH, 3), "u1"), "rgb8")}
others = colour | {
    "/camera/color/camera_info": lambda k: info(k, 60.0, "color"),
    "/camera/aligned_depth_to_color/image_raw": lambda k: image(k, DEPTH[k] * 2, "16UC1"),
    "/camera/ir/image_raw": lambda k: image(k, DEPTH[k] * 3, "16UC1"),
}
bag("plain", plain)
bag("zstd", plain, zstd=True)
bag("big-endian", camera(lambda k: image(k, DEPTH[k].astype(">u2"), "16UC1")), little_endian=False)
bag("metres", camera(lambda k: image(k, METRES[k], "32FC1")))
bag("png", camera(lambda k: compressed(k, DEPTH[k], "16UC1"), "image_raw/compressedDepth"))
bag("inverse", camera(inverse, "image_raw/compressedDepth"))
bag("several", others | plain)
bag("colour", colour)
bag("sqlite", plain, storage=StoragePlugin.SQLITE3)
mcap("lz4.mcap", plain, compression=CompressionType.LZ4)
mcap("unchunked.mcap", plain, use_chunking=False)
Path("split").mkdir()
Path("split/metadata.yaml").touch()
mcap("split/split_2.mcap", plain, range(5))
mcap("split/split_10.mcap", dict(reversed(plain.items())), range(5, FRAMES))

Path("arrays").mkdir()
Path("arrays/recording.toml").write_text("fx = 30\nfy = 31\ncx = 15.5\nfps = 25\n")
arrays = {"u2": DEPTH, "big": DEPTH.astype(">u2"), "i8": DEPTH.astype(int)[..., None], "f4": METRES}
refused = {"u1": DEPTH.astype("u1"), "fortran": np.asfortranarray(DEPTH), "float-mm": DEPTH.astype(float)}
for name, array in (arrays | refused | {"rgb": np.zeros((HEIGHT, WIDTH, 3))}).items():
    np.save(f"arrays/{name}.npy", array)
