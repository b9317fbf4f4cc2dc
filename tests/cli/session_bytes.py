# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes sessions as their document describes them, with none of our code."""
import struct
import subprocess
import zlib


def sealed(header):
    return header + struct.pack("<I", zlib.crc32(header))


def file_header(version):
    return sealed(b"XENOPROF" + struct.pack("<I", version))


def varint(value):
    return bytes([value & 0x7f | 0x80]) + varint(value >> 7) if value > 0x7f else bytes([value])


def record(kind, *fields):
    body = b"".join(varint(f) if isinstance(f, int) else f if isinstance(f, bytes) else f.encode() + b"\0"
                    for f in fields)
    return varint(kind) + varint(len(body)) + body


def stored_chunk(kind, sequence, size, stored):
    fields = struct.pack("<5I", kind, sequence, size, len(stored), zlib.crc32(stored))
    return sealed(b"\xc7XPC" + fields) + stored


def chunk(kind, sequence, records):
    # A zstd frame of one raw block.
    stored = b"\x28\xb5\x2f\xfd\x00\x58" + (len(records) << 3 | 1).to_bytes(3, "little") + records
    return stored_chunk(kind, sequence, len(records), stored)


def read_varint(data, at):
    end = next(i for i in range(at, len(data)) if data[i] < 0x80) + 1
    return sum((byte & 0x7f) << 7 * i for i, byte in enumerate(data[at:end])), end


def first_fields(body, kinds):
    """Of a record's body.  Each of the kinds is "$" for a string, or "n" for a number."""
    at = 0
    for kind in kinds:
        at = body.index(0, at) + 1 if kind == "$" else read_varint(body, at)[1]
    return body[:at]


def as_first_released(data):
    """A session without the fields that its records have gained since the first release."""
    released = {1: "$$$nnnn$", 2: "nn$$nn", 5: "nn"}
    out, offset = [data[:16]], 16
    while offset < len(data):
        kind, sequence, _, size = struct.unpack_from("<4I", data, offset + 4)
        records, kept, at = zstd(data[offset + 28:offset + 28 + size], "-d"), b"", 0
        while at < len(records):
            number, at = read_varint(records, at)
            length, at = read_varint(records, at)
            body = records[at:at + length]
            kept += record(number, first_fields(body, released[number]) if number in released else body)
            at += length
        out.append(stored_chunk(kind, sequence, len(kept), zstd(kept)))
        offset += 28 + size
    return b"".join(out)


def zstd(data, option="-1"):
    return subprocess.run(["zstd", option], input=data, stdout=subprocess.PIPE, check=True).stdout


def read_chunks(data):
    """The kind and the unpacked bytes of each chunk of an undamaged file."""
    chunks, offset = [], 16
    while offset < len(data):
        kind, _, _, size = struct.unpack_from("<4I", data, offset + 4)
        offset += 28 + size
        chunks.append((kind, zstd(data[offset - size:offset], "-d")))
    return chunks


def split_records(data):
    """The type and all the bytes of each record."""
    records, start = [], 0
    while start < len(data):
        kind, offset = read_varint(data, start)
        size, offset = read_varint(data, offset)
        records.append((kind, data[start:offset + size]))
        start = offset + size
    return records
