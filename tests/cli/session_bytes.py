# SPDX-License-Identifier: GPL-2.0-or-later
"""Writes sessions as their document describes them, with none of our code."""
import struct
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
