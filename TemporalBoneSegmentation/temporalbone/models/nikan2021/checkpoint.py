"""Read a TensorFlow checkpoint's float32 tensors, with their checksums, without TensorFlow."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import UserError
from ...imaging.geometry import Array
from .files import missing_package

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_BYTES = 48
_LARGEST_FILE_BYTES = 2**30
_FLOAT32 = 1


def read_checkpoint(folder: Path) -> dict[str, Array]:
    indexes = sorted(folder.glob("*.index"))
    if len(indexes) != 1:
        raise UserError(
            f"The folder must hold one checkpoint, a .index file and its .data file. It has {len(indexes)}."
        )
    files = (indexes[0], indexes[0].with_suffix(".data-00000-of-00001"))
    if not files[1].is_file():
        raise UserError("The checkpoint's .data-00000-of-00001 file is missing from beside its .index file.")
    if max(path.stat().st_size for path in files) > _LARGEST_FILE_BYTES:
        raise UserError("The checkpoint is over 1 GB, so it is not one of the released network.")
    entries = parse_index(files[0].read_bytes())
    data = files[1].read_bytes()
    tensors = {}
    for name, (shape, offset, size, checksum) in entries.items():
        chunk = data[offset : offset + size]
        if len(chunk) != 4 * np.prod(shape, dtype=float) or _checksum(chunk) != checksum:
            raise UserError("The checkpoint's data does not match the checksums in its index. Copy both files again.")
        tensors[name] = np.frombuffer(chunk, "<f4").reshape(shape)
    return tensors


def parse_index(index: bytes) -> dict[str, tuple[list[int], int, int, int]]:
    """The shape, offset, byte count and checksum of each float32 tensor."""
    try:
        if not index.endswith(_MAGIC):
            raise ValueError("no footer")
        footer = io.BytesIO(index[-_FOOTER_BYTES:])
        _varint(footer), _varint(footer)  # Skip the place of the block of metadata.
        entries = {}
        for _, handle in _records(_block(index, footer)):
            for key, value in _records(_block(index, io.BytesIO(handle))):
                fields = dict(_fields(value))
                if key and fields.get(1) == _FLOAT32:
                    axes = (axis for number, axis in _fields(fields.get(2, b"")) if number == 2)
                    shape = [int(dict(_fields(axis)).get(1, 0)) for axis in axes]
                    entries[key.decode()] = (shape, int(fields.get(4, 0)), int(fields.get(5, 0)), int(fields.get(6, 0)))
        return entries
    except (ValueError, IndexError, TypeError, OverflowError) as error:
        raise UserError("The checkpoint's .index file is damaged or of another kind. Copy it again.") from error


def _checksum(data: bytes) -> int:
    try:
        import google_crc32c
    except ImportError as error:
        raise missing_package(error) from error
    crc = int(google_crc32c.value(data))
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def _varint(stream: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("endless number")


def _block(index: bytes, handle: io.BytesIO) -> bytes:
    start = _varint(handle)
    end = start + _varint(handle)
    if index[end] != 0 or _checksum(index[start : end + 1]) != int.from_bytes(index[end + 1 : end + 5], "little"):
        raise ValueError("compressed or damaged block")
    return index[start:end]


def _records(block: bytes) -> Iterator[tuple[bytes, bytes]]:
    length = len(block) - 4 * (int.from_bytes(block[-4:], "little") + 1)
    stream = io.BytesIO(block)
    key = b""
    while stream.tell() < length:
        shared = _varint(stream)
        new = _varint(stream)
        size = _varint(stream)
        key = key[:shared] + stream.read(new)
        yield key, stream.read(size)


def _fields(message: int | bytes) -> Iterator[tuple[int, int | bytes]]:
    """The numbered fields of a protocol-buffer message."""
    if not isinstance(message, bytes):
        raise ValueError("a number where a message belongs")
    stream = io.BytesIO(message)
    while stream.tell() < len(message):
        number, kind = divmod(_varint(stream), 8)
        if kind not in (0, 2, 5):
            raise ValueError("unknown kind of field")
        value = int.from_bytes(stream.read(4), "little") if kind == 5 else _varint(stream)
        yield number, stream.read(value) if kind == 2 else value
